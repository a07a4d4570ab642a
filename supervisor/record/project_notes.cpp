#include "supervisor/record/project_notes.h"

#include <fmt/core.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "ipc/session_record.h"
#include "policy/confine/profiles.h"
#include "policy/text.h"
#include "supervisor/record/files.h"
#include "supervisor/record/note_keeper.h"
#include "supervisor/settings/diagnostics.h"

namespace supervisor {
namespace {

using launcher::Message;

void copyLog(int folder, int log) {
  const auto copy = [log](int target) {
    constexpr size_t kStep = size_t{1} << 24;
    off_t offset = 0;
    while (ipc::check(sendfile(target, log, &offset, kStep), "cannot copy the log") > 0) {
    }
  };
  replaceFile(folder, ".gitignore", bytesOf("*\n"), 0666);
  const std::string stale(ipc::kAttestationFile);
  if (unlinkat(folder, stale.c_str(), 0) < 0 && errno != ENOENT && errno != EISDIR) {
    ipc::throwErrno("cannot remove an earlier " + stale);
  }
  replaceFile(folder, ipc::kLogFile, copy, 0666);
}

// A request has either a log or the text of an attestation. Returns why it has failed, if it has.
std::string takeNote(int folder, Message& request) try {
  if (request.hasDescriptor()) {
    copyLog(folder, request.takeDescriptor().get());
  } else {
    replaceFile(folder, ipc::kAttestationFile, bytesOf(request.take<std::string>()), 0666);
  }
  return "";
} catch (const std::runtime_error& error) {
  return error.what();
}

}  // namespace

ProjectNotes::ProjectNotes(const Project& project) {
  auto [ours, theirs] = ipc::makeSocketPair();
  auto [complaints, errors] = ipc::makePipe();
  keeper_.emplace(launcher::Order{"notes", {}, {theirs.get(), Process::kNothing, errors.get()}});
  theirs = {};
  errors = {};
  if (Message::receive(ours.get())) {
    line_ = std::move(ours);
    return;
  }
  showWarning(fmt::format("the log will not be copied to {}: {}", (project.root / ".j41").native(),
                          policy::trim(ipc::readAll(complaints.get(), 1024, "cannot hear it"))));
}

void ProjectNotes::keepLog(int log) const {
  ask(Message().attach(log));
}

void ProjectNotes::keepAttestation(std::string text) const {
  ask(Message::of(std::move(text)));
}

void ProjectNotes::ask(const Message& request) const {
  if (!line_) return;
  request.send(line_.get());
  std::optional<Message> reply = Message::receive(line_.get());
  const std::string fault = reply ? reply->take<std::string>() : "what writes in .j41 has ended";
  if (!fault.empty()) throw std::runtime_error(fault);
}

void keepNotes(const policy::Planning& /*planning*/, int folder, const std::string& made) {
  std::vector<policy::PathGrant> grants = {
      {fmt::format("/proc/self/fd/{}", folder), policy::Rights::Write}};
  if (!made.empty()) {
    grants.push_back(
        {std::filesystem::path(made).parent_path(), policy::Rights::RemoveEmptyFolders});
  }
  policy::confine(policy::supervisorProfile(grants));
  Message().send(STDIN_FILENO);
  while (std::optional<Message> request = Message::receive(STDIN_FILENO)) {
    Message::of(takeNote(folder, *request)).send(STDIN_FILENO);
  }
  if (!made.empty()) rmdir(made.c_str());
}

}  // namespace supervisor
