#include "supervisor/serve/resume/interrupted.h"

#include "ipc/shown.h"
#include "supervisor/changes/settle.h"

namespace supervisor {
namespace {

bool describes(ipc::LogEntry::Intent::Reader logged, ipc::Change::Reader change) {
  return logged.getCall().getPath() == change.getPath() &&
         logged.getCall().getFrom() == change.getFrom() &&
         logged.getCall().getContentHash() == ipc::shownHashOf(change.getAfter()) &&
         logged.getOldHash() == ipc::shownHashOf(change.getBefore()) &&
         logged.getTempName() == change.getTempName();
}

// Read back, since `undo` or an earlier attempt to resume may have been first to settle it.
std::vector<std::optional<bool>> outcomesOf(capnp::List<ipc::LogEntry::Intent>::Reader logged,
                                            int sessionFolder) {
  // The journal's outcomes come in the order of its intents, so both are counted.
  std::vector<std::optional<size_t>> places(logged.size());
  std::vector<bool> applied;
  JournalReader journal(sessionFolder);
  for (size_t intents = 0; const auto frame = journal.next();) {
    const auto entry = frame->as<ipc::JournalEntry>();
    if (entry.isApplied()) applied.push_back(entry.getApplied());
    if (!entry.isIntent()) continue;
    for (unsigned i = 0; i < logged.size(); ++i) {
      // Only a temporary name tells a change from an earlier one like it. One without lands alone.
      if (logged[i].getTempName().size() == 0) places[i].reset();
      if (describes(logged[i], entry.getIntent())) places[i] = intents;
    }
    ++intents;
  }
  std::vector<std::optional<bool>> outcomes(places.size());
  for (size_t i = 0; i < places.size(); ++i) {
    const size_t place = places[i].value_or(applied.size());
    if (place < applied.size()) outcomes[i] = applied[place];
  }
  return outcomes;
}

}  // namespace

std::vector<std::optional<bool>> settleInterrupted(const Project& project, int sessionFolder,
                                                   ipc::History::Reader history) {
  const std::optional<JournalLock> lock = JournalLock::take(sessionFolder);
  if (!lock) return std::vector<std::optional<bool>>(history.getOpenIntents().size());
  const auto start = history.getStart();
  const policy::AccessRules rules{start.getWritable(), ipc::copy(start.getScope()),
                                  ipc::copy(start.getExclude()), ipc::copy(start.getAllow())};
  CommitterClient committer(project, rules);
  committer.awaitReady();
  settleOpenIntents(*lock, sessionFolder, committer);
  return outcomesOf(history.getOpenIntents(), sessionFolder);
}

}  // namespace supervisor
