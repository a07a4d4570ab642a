#include "supervisor/changes/stager.h"

#include <fcntl.h>
#include <fmt/core.h>

#include "policy/confine/profiles.h"
#include "supervisor/helpers/stand_in_key.h"
#include "supervisor/record/files.h"
#include "supervisor/settings/progress_line.h"

namespace supervisor {
namespace {

// It names every path that was left out.
constexpr size_t kMaxStagerFrame = 64 * ipc::kSmallFrame;

constexpr std::chrono::seconds kPatienceToLeave{10};

Child launch(const Project& project, const StageFolder& stage, const policy::AccessRules& rules) {
  Child::Launch launch{"stager", stagerSandbox(project, stage)};
  const ipc::Fd linkedFrom = openIn(AT_FDCWD, project.root.native(), O_PATH | O_DIRECTORY);
  const ipc::Fd linkedInto = openIn(AT_FDCWD, stage.path().native(), O_PATH | O_DIRECTORY);
  launch.sandbox.mounts.push_back({Mount::ReadOnlyIfPresent, "/stage/git", stage.git()});
  launch.sandbox.passed = {linkedFrom.get(), linkedInto.get()};
  Child stager(std::move(launch));
  stager.channel().setMaxFrame(kMaxStagerFrame);
  // A project may be of any size, and a review may hold the stage's lock.
  stager.channel().setTimeout({});

  ipc::Draft<ipc::ToStager> message;
  auto refresh = message->initRefresh();
  refresh.setIsFirst(!stage.isMade());
  ipc::fill(refresh.initHostRoots(ipc::count(project.spellings.roots)), project.spellings.roots);
  auto field = refresh.initRules();
  ipc::fill(field.initExclude(ipc::count(rules.exclude)), rules.exclude);
  ipc::fill(field.initAllow(ipc::count(rules.allow)), rules.allow);
  field.setRelease(ipc::bytes(JAILBOX_VERSION));
  field.setStandInKey(ipc::bytes(standInKey()));
  stager.sendSetup(message);
  return stager;
}

std::string describeProgress(ipc::FromStager::Progress::Reader progress) {
  const uint64_t total = progress.getTotal();
  return fmt::format("Staging the project: {}{} files", progress.getDone(),
                     total == 0 ? "" : fmt::format(" of {}", total));
}

}  // namespace

Sandbox stagerSandbox(const Project& project, const StageFolder& stage) {
  return {.project = project,
          .mounts = {{Mount::ReadOnlyIfPresent, policy::kWorkspace, project.root},
                     {Mount::ReadOnly, "/stage/lower", stage.path() / "lower"},
                     {Mount::Writable, "/stage/data", stage.data()}}};
}

StagerClient::StagerClient(const Project& project, const StageFolder& stage,
                           const policy::AccessRules& rules)
    : Client(launch(project, stage, rules)) {}

ipc::Frame StagerClient::awaitRefresh(const Judge& answer) {
  ProgressLine line;
  for (ipc::Frame frame = awaitFirst(Turn::StagerRefreshing);;
       frame = receive(Turn::StagerRefreshing)) {
    const auto message = frame.as<ipc::FromStager>();
    if (message.isProgress()) {
      line.show(describeProgress(message.getProgress()));
    } else if (message.isBulk() || message.isEnvFiles()) {
      ipc::Draft<ipc::ToStager> reply;
      answer(ipc::copy(message.isBulk() ? message.getBulk() : message.getEnvFiles()),
             message.isBulk(), reply->initVerdict());
      send(reply);
    } else {
      child().channel().setTimeout(kPatienceToLeave);
      return frame;
    }
  }
}

StagerClient::Parting StagerClient::leave(bool wasWritable) try {
  ipc::Draft<ipc::ToStager> request;
  request->setLeave(wasWritable);
  send(request);
  ipc::Frame frame = receive(Turn::StagerFollowing);
  // The reply to a `follow` may come first.
  if (!frame.as<ipc::FromStager>().isLeft()) frame = receive(Turn::StagerFollowing);
  if (!frame.as<ipc::FromStager>().isLeft()) return {};
  const auto left = frame.as<ipc::FromStager>().getLeft();
  return {ipc::copy(left.getGitMark()), ipc::copy(left.getSetAside())};
} catch (const std::runtime_error&) {
  // The review then looks for itself, and the next start does the rest.
  return {};
}

VeilerClient::VeilerClient(const Project& project)
    : Client(Child({"stager", {.project = project}, {"veil"}})) {
  child().channel().setMaxFrame(kMaxStagerFrame);
}

ipc::Frame VeilerClient::veil(std::string_view bytes, bool isSettings) {
  ipc::Draft<ipc::ToStager> message;
  auto request = message->initVeil();
  request.setStandInKey(ipc::bytes(standInKey()));
  request.setBytes(ipc::bytes(bytes));
  request.setIsSettings(isSettings);
  send(message);
  return receive(Turn::StagerVeiling);
}

}  // namespace supervisor
