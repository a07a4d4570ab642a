#include <fmt/format.h>

#include <algorithm>
#include <ctime>
#include <utility>

#include "policy/confine/profiles.h"
#include "policy/text.h"
#include "policy/units.h"
#include "supervisor/commands/commands.h"
#include "supervisor/helpers/launcher.h"
#include "supervisor/record/listing.h"

namespace supervisor {
namespace {

std::string localStart(const ipc::SessionRecord& record) {
  const time_t seconds = record.startedMs / 1000;
  tm local{};
  char text[32];
  if (localtime_r(&seconds, &local) == nullptr) return "";
  return {text, strftime(text, sizeof text, "%F %H:%M", &local)};
}

std::string whatItDid(const ipc::StoredSession& session) {
  const ipc::SessionRecord& record = session.record;
  std::vector<std::string> parts;
  if (!record.program.empty()) parts.push_back(std::filesystem::path(record.program).filename());
  if (!record.undoes.empty()) parts.push_back("of " + record.undoes);
  if (!record.stage.empty()) parts.push_back("of the stage " + record.stage);
  const auto counts = countsOf(session).value_or(ipc::SessionRecord::Counts());
  if (counts.reads > 0) parts.push_back(policy::formatCount(counts.reads, "read"));
  if (counts.writes > 0) parts.push_back(policy::formatCount(counts.writes, "change"));
  if (counts.blocked > 0) parts.push_back(fmt::format("{} refused", counts.blocked));
  return fmt::to_string(fmt::join(parts, ", "));
}

// The newest comes last in its project, where the prompt is.
void printSessions(std::vector<ipc::StoredSession> sessions) {
  std::ranges::reverse(sessions);
  std::ranges::stable_sort(sessions, {}, [](const auto& it) { return it.record.project; });
  std::string project;
  for (const ipc::StoredSession& session : sessions) {
    const ipc::SessionRecord& record = session.record;
    if (std::exchange(project, record.project) != record.project) {
      fmt::print("{}\n", policy::escapeForTerminal(project));
    }
    const std::string row = fmt::format("{}  {}  {:<5}  {:<9}  {}", record.id, localStart(record),
                                        record.transport, shownState(session), whatItDid(session));
    fmt::print("  {}\n", policy::escapeForTerminal(policy::trim(row)));
  }
}

int listPastAndLive(const Arguments& arguments) {
  const bool ofAll = arguments.has("all");
  std::vector<ipc::StoredSession> sessions = ipc::listSessions();
  if (!ofAll) sessions = ipc::aroundHere(std::move(sessions));
  std::vector<policy::PathGrant> roots;
  for (const auto& root : ipc::sessionRoots()) roots.push_back({root, policy::Rights::Read});
  tzset();  // The zone's file is about to be out of reach.
  confineForGood(policy::listerProfile(std::move(roots)));

  if (arguments.has("json")) {
    fmt::print("{}\n", listAsJson(sessions));
  } else if (sessions.empty()) {
    fmt::print("{}\n", ofAll ? "There is no session yet."
                             : "This folder has no session; --all lists those of every project.");
  } else {
    printSessions(std::move(sessions));
  }
  return kSuccess;
}

}  // namespace

Command sessionsCommand() {
  return {"sessions",
          "",
          "List the project's sessions, past and live",
          {
              {"all", "", "Those of every project"},
              {"json", "", "Print the result as JSON"},
          },
          listPastAndLive};
}

}  // namespace supervisor
