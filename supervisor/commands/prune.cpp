#include <fcntl.h>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "policy/confine/profiles.h"
#include "policy/text.h"
#include "policy/units.h"
#include "supervisor/buyer/client.h"
#include "supervisor/changes/stale_stages.h"
#include "supervisor/commands/commands.h"
#include "supervisor/helpers/launcher.h"
#include "supervisor/record/image_store.h"
#include "supervisor/record/stored.h"
#include "supervisor/record/trees.h"
#include "supervisor/settings/diagnostics.h"

namespace supervisor {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::chrono::days kDefaultAge{30};

struct Freed {
  ipc::SessionRecord record;
  uint64_t bytes;
};

/// A kind of folder or file that goes as a whole.
struct Removals {
  struct Item {
    Path path;
    std::string what;
    uint64_t bytes;
  };

  /// For the buyer, and in JSON.
  const char* kind;
  std::vector<Item> items;
};

std::chrono::seconds leastAge(const Arguments& arguments) try {
  if (!arguments.has("older-than"))
    return arguments.has("session") ? std::chrono::days(0) : kDefaultAge;
  const std::string age(policy::trim(arguments.value("older-than")));
  // Elsewhere a bare number is seconds, but here most people would mean days.
  if (age != "0" && !age.empty() && age.find_first_not_of("0123456789") == std::string::npos) {
    throw std::invalid_argument(fmt::format("{0} needs a unit, as in {0}d for days", age));
  }
  return policy::parseDuration(age);
} catch (const std::invalid_argument& error) {
  throw UsageError(fmt::format("--older-than: {}", error.what()));
}

std::vector<ipc::StoredSession> candidates(const Arguments& arguments) {
  if (!arguments.has("session")) return ipc::listSessions();
  ipc::StoredSession session = meantSession(arguments);
  if (session.live) {
    throw std::runtime_error(
        fmt::format("session {} is live; end it before you prune it", session.record.id));
  }
  return {std::move(session)};
}

// A stage is moved away first, so that a crash leaves no half of one for a run to use.
void remove(StaleFolder stale) {
  if (stale.stage) stale.stage->retire();
  const Path& path = stale.stage ? stale.stage->path() : stale.path;
  if (!removeTree(AT_FDCWD, path)) ipc::throwErrno("cannot remove " + path.native());
}

void remove(const Spare& spare) {
  spare.remove();
}

Removals removeAll(const char* kind, const auto& candidates, bool dryRun, int& status) {
  Removals removals{kind};
  for (const auto& it : candidates) {
    try {
      const uint64_t bytes = measureTree(AT_FDCWD, it.path);
      if (!dryRun) remove(it);
      removals.items.push_back({it.path, it.what, bytes});
    } catch (const std::runtime_error& error) {
      showError(error.what());
      status = kFailure;
    }
  }
  return removals;
}

std::string inWords(std::vector<std::string> kinds) {
  const std::string last = kinds.back();
  kinds.pop_back();
  return kinds.empty() ? last : fmt::format("{} and {}", fmt::join(kinds, ", "), last);
}

void report(const std::vector<Freed>& freed, const std::vector<Removals>& removed,
            const Arguments& arguments) {
  const bool dryRun = arguments.has("dry-run");
  uint64_t total = 0;
  Json sessions = Json::array();
  std::string lines;
  for (const auto& [record, bytes] : freed) {
    total += bytes;
    sessions.push_back({{"session", record.id}, {"project", record.project}, {"bytes", bytes}});
    lines += fmt::format("{}  {:>10}  {}\n", policy::escapeForTerminal(record.id),
                         policy::formatSize(bytes), policy::escapeForTerminal(record.project));
  }
  Json object = {{"dryRun", dryRun}, {"bytes", 0}, {"sessions", sessions}};
  std::vector<std::string> kinds;
  if (!freed.empty()) kinds.emplace_back("undo data");
  for (const auto& [kind, items] : removed) {
    object[kind] = Json::array();
    if (!items.empty()) kinds.emplace_back(kind);
    for (const auto& [path, what, bytes] : items) {
      total += bytes;
      object[kind].push_back({{"path", path.native()}, {"bytes", bytes}});
      lines +=
          fmt::format("{:>29}  {}\n", policy::formatSize(bytes), policy::escapeForTerminal(what));
    }
  }
  object["bytes"] = total;
  if (arguments.has("json")) {
    fmt::print("{}\n", object.dump(-1, ' ', true, Json::error_handler_t::replace));
  } else if (lines.empty()) {
    fmt::print("Nothing to prune.\n");
  } else {
    fmt::print("{}{} {} of {}. The logs stay.\n", lines, dryRun ? "Would free" : "Freed",
               policy::formatSize(total), inWords(kinds));
  }
}

int run(const Arguments& arguments) {
  const std::chrono::seconds age = leastAge(arguments);
  const std::vector<ipc::StoredSession> sessions = candidates(arguments);
  std::vector<StaleFolder> stages;
  std::vector<Spare> images;
  std::vector<Spare> disks;
  if (!arguments.has("session")) {
    stages = findStaleStages(age);
    images = findSpareImages(age);
    disks = findSpareDisks(age);
  }
  std::vector<policy::PathGrant> grants;
  for (const auto& roots : {StageFolder::roots(), imageRoots(), diskRoots(), ipc::sessionRoots()}) {
    for (const Path& root : roots) grants.push_back({root, policy::Rights::Write});
  }
  confineForGood(policy::pruneProfile(grants));

  const auto now = std::chrono::system_clock::now();
  std::vector<Freed> freed;
  int status = kSuccess;
  for (const ipc::StoredSession& session : sessions) {
    try {
      const std::optional<UndoDataSize> data = measureUndoData(session);
      if (session.live || !data) continue;
      const auto since = std::chrono::floor<std::chrono::seconds>(now - data->lastChange);
      if (age.count() > 0 && since < age) continue;
      if (!arguments.has("dry-run")) removeUndoData(session);
      freed.push_back({session.record, data->bytes});
    } catch (const std::runtime_error& error) {
      showError(fmt::format("cannot prune session {}: {}", session.record.id, error.what()));
      status = kFailure;
    }
  }
  const bool dryRun = arguments.has("dry-run");
  report(freed,
         {removeAll("stages", stages, dryRun, status), removeAll("images", images, dryRun, status),
          removeAll("disks", disks, dryRun, status)},
         arguments);
  return status;
}

}  // namespace

Command pruneCommand() {
  return {"prune",
          "",
          "Free old undo data and unused stages, images and disks, and keep the logs",
          {
              {"older-than", "TIME", "What has not changed for this long (default 30d)"},
              {"session", "ID", "Of this session alone, by default whatever its age"},
              {"dry-run", "", "Show what would go, and remove nothing"},
              {"json", "", "Print the result as JSON"},
          },
          run};
}

}  // namespace supervisor
