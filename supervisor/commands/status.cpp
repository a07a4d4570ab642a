#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "ipc/bytes.h"
#include "policy/confine/profiles.h"
#include "policy/text.h"
#include "policy/units.h"
#include "supervisor/buyer/client.h"
#include "supervisor/buyer/status_json.h"
#include "supervisor/commands/commands.h"
#include "supervisor/helpers/launcher.h"

namespace supervisor {
namespace {

using Json = nlohmann::ordered_json;
using Status = ipc::FromSession::Status::Reader;
using ipc::copy;

std::string used(uint64_t count, uint64_t limit, std::string_view noun) {
  return limit == 0 ? policy::formatCount(count, noun)
                    : fmt::format("{}/{}", count, policy::formatCount(limit, noun));
}

void print(const LiveSession& session) {
  const Status status = session.status();
  const ipc::SessionRecord& record = session.stored.record;
  const bool isRun = record.transport == "run";
  const auto field = [](std::string_view label, std::string_view value) {
    fmt::print("  {:<9}{}\n", label, policy::escapeForTerminal(value));
  };
  fmt::print("{}  {}\n", ipc::view(status.getId()), ipc::view(status.getState()));
  field("Project", ipc::view(status.getProject()));
  if (isRun) {
    const auto terminal = status.getTerminal();
    field("Command", terminal == ipc::FromSession::Terminal::OWN
                         ? record.program
                         : fmt::format("{} ({})", record.program, nameOf(terminal)));
  }
  if (status.getStage().size() > 0) field("Stage", ipc::view(status.getStage()));
  const std::chrono::seconds age(std::max<int64_t>(policy::nowMs() - record.startedMs, 0) / 1000);
  field("Started", policy::formatDuration(age) + " ago");
  field("Mode", fmt::format("{}{}", ipc::view(status.getMode()), isRun ? " (jailbox run)" : ""));
  field("Walls", fmt::to_string(fmt::join(copy(status.getWalls()), ", ")));
  if (isRun) {
    field("Network", fmt::format("{} refused", status.getBlocked()));
    for (const auto refusal : status.getNetwork().getRefused()) {
      if (refusal.getAllowance().size() == 0) continue;
      field("Refused", fmt::format("{}: jailbox allow {}", ipc::view(refusal.getDestination()),
                                   ipc::view(refusal.getAllowance())));
    }
  } else {
    field("Calls", fmt::format("{}, {}, {} refused",
                               used(status.getReads(), status.getLimits().getReads(), "read"),
                               used(status.getWrites(), status.getLimits().getWrites(), "change"),
                               status.getBlocked()));
  }
  if (status.getDeadlineMs() != 0) {
    field("Time", policy::formatDuration(std::chrono::seconds(secondsLeft(status))) + " left");
  }
  for (const auto change : status.getPending()) {
    field("Waiting", fmt::format("{}  {}  {}", ipc::view(change.getId()),
                                 ipc::view(change.getTool()), ipc::view(change.getPath())));
  }
}

int run(const Arguments& arguments) {
  const auto [sessions, silent] = callSessions(arguments);
  const bool json = arguments.has("json");
  // A session that was named but is not live: this says what became of it.
  if (!json && sessions.empty() && arguments.has("session")) reach(meantSession(arguments));
  confineForGood(policy::controlClientProfile());
  if (json) {
    Json all = Json::array();
    for (const LiveSession& session : sessions)
      all.push_back(statusAsJson(session.status(), session.stored.record));
    fmt::print("{}\n", all.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace));
    return kSuccess;
  }
  if (sessions.empty()) fmt::print("No session {}.\n", silent ? "answers" : "is live");
  for (const LiveSession& session : sessions) print(session);
  return kSuccess;
}

}  // namespace

Command statusCommand() {
  return {
      "status", "", "Show the live sessions", {{"json", "", "Print JSON"}, kSessionOption}, run};
}

}  // namespace supervisor
