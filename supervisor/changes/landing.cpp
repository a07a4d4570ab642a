#include "supervisor/changes/landing.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "ipc/shown.h"
#include "policy/budget.h"
#include "policy/spare_name.h"
#include "policy/text.h"

namespace supervisor {
namespace {

using ipc::NodeType;
using policy::Reason;
using policy::RelativePath;

// The committer holds several descriptors for each change of a round, and all their bytes.
constexpr size_t kMaxRound = 64;
constexpr size_t kMaxRoundBytes = 16 * policy::kMiB;

std::string_view kindOf(ipc::Change::Reader change) {
  if (change.getFrom().size() > 0) return "move";
  if (change.getAfter().getType() == NodeType::ABSENT) return "delete";
  return change.getAfter().getType() == NodeType::FOLDER ? "mkdir" : "write";
}

std::vector<RelativePath> pathsOf(ipc::Change::Reader change) {
  std::vector<RelativePath> paths = {RelativePath::parse(ipc::view(change.getPath()))};
  if (change.getFrom().size() > 0)
    paths.push_back(RelativePath::parse(ipc::view(change.getFrom())));
  return paths;
}

std::string tempNameFor(ipc::Change::Reader change) {
  const bool swaps = change.getFrom().size() == 0 &&
                     change.getBefore().getType() != NodeType::FOLDER &&
                     change.getAfter().getType() != NodeType::FOLDER;
  return swaps ? policy::spareName(uint64_t{arc4random()} << 32 | arc4random()) : "";
}

}  // namespace

Proposal Proposal::of(ipc::Change::Reader change, std::string_view tool) {
  const ipc::Change::Node::Reader after = change.getAfter();
  return {change,
          {.operation = ipc::LogEntry::Operation::WRITE,
           .tool = std::string(tool),
           .kind = std::string(kindOf(change)),
           .path = ipc::copy(change.getPath()),
           .from = ipc::copy(change.getFrom()),
           .contentHash = ipc::copy(ipc::shownHashOf(after)),
           .size = ipc::shownBytesOf(after).size() + after.getStoredSize(),
           .approved = true}};
}

void Landing::Region::add(const std::vector<RelativePath>& paths) {
  for (const RelativePath& path : paths) paths_.emplace(path.text());
}

bool Landing::Region::touches(const std::vector<RelativePath>& paths) const {
  return std::ranges::any_of(paths, [this](RelativePath path) {
    const std::string folder = fmt::format("{}/", path.text());
    const auto below = paths_.lower_bound(folder);
    if (below != paths_.end() && below->starts_with(folder)) return true;
    while (!path.isRoot() && !paths_.contains(path.text())) path = path.parent();
    return !path.isRoot();
  });
}

void Landing::add(const Proposal& proposal, OnFate onFate) {
  std::vector<RelativePath> paths = pathsOf(proposal.change);
  const size_t bytes = proposal.change.totalSize().wordCount * sizeof(capnp::word);
  if (round_.size() == kMaxRound || roundBytes_ + bytes > kMaxRoundBytes ||
      inRound_.touches(paths)) {
    flush();
  }
  Member& member = round_.emplace_back();
  member.message.setRoot(proposal.change);
  member.change().setTempName(ipc::bytes(tempNameFor(proposal.change)));
  member.change().getAfter().setMode(proposal.change.getAfter().getMode() & proposal.modeMask);
  member.summary = proposal.summary;
  member.takesBack = proposal.takesBack;
  member.onFate = std::move(onFate);
  roundBytes_ += bytes;
  inRound_.add(paths);
  member.paths = std::move(paths);
}

void Landing::flush() {
  std::deque<Member> round = std::exchange(round_, {});
  roundBytes_ = 0;
  inRound_ = {};
  std::vector<Member*> journaled;
  for (Member& member : round) {
    if (journal(member)) journaled.push_back(&member);
  }
  if (journaled.empty()) return;
  commit(journaled);

  std::vector<Member*> settled;
  const Member* cutShort = nullptr;
  for (Member* member : journaled) {
    if (settle(*member)) {
      settled.push_back(member);
    } else if (cutShort == nullptr) {
      cutShort = member;
    }
  }
  conclude(settled);
  for (const Member* member : journaled) {
    // Outcomes go by their order, so none can follow one that is left open.
    if (member == cutShort) {
      throw std::runtime_error(fmt::format("the change to {} was cut short: {}",
                                           member->summary.path, member->outcome.refusal->message));
    }
    parts_.journal.recordOutcome(member->outcome.landed);
  }
}

void Landing::commit(const std::vector<Member*>& members) {
  std::vector<ChangeLog::Intent> intents;
  std::vector<ipc::Change::Reader> changes;
  intents.reserve(members.size());
  for (Member* member : members) {
    intents.push_back({member->summary, changes.emplace_back(member->change())});
  }
  parts_.log.logIntents(intents);
  std::vector<Committer::Outcome> outcomes =
      parts_.committer.commit(changes, parts_.journal.folder(), [this] {
        // After a failed sync, not even the earlier undo data can be relied on: it ends the
        // session.
        parts_.log.sync([this] { parts_.journal.sync(); });
        reachedCommitter_ = true;
      });
  for (size_t i = 0; i < members.size(); ++i) members[i]->outcome = std::move(outcomes[i]);
}

// False if it is refused instead.
bool Landing::journal(Member& member) {
  policy::Refusal refusal{Reason::Cancelled, "A change that this one builds on did not land"};
  try {
    if (refused_.touches(member.paths)) throw policy::Refused(refusal);
    if (member.takesBack) {
      parts_.journal.recordReversal(member.takesBack->id, member.takesBack->known,
                                    member.change().asReader().getTempName());
    } else {
      keepAttributes(member);
      parts_.journal.recordIntent(member.change());
    }
    return true;
  } catch (const policy::Refused& refused) {
    refusal = refused.refusal();
  } catch (const std::system_error& error) {
    refusal = {Reason::IoError,
               fmt::format("Nothing was changed: the buyer's machine {}", error.what())};
  }
  member.outcome.refusal = refusal;
  conclude({&member});
  return false;
}

void Landing::keepAttributes(Member& member) {
  if (kindOf(member.change()) != "delete") return;
  parts_.committer.inspect(member.change(), parts_.journal.folder(), [&](auto inspection) {
    if (inspection.hasAttributes())
      member.change().getBefore().setAttributes(inspection.getAttributes());
  });
}

// After an I/O error only the disk can tell what happened. A change that has landed and may not
// last is neither done nor refused, and for that this returns false.
bool Landing::settle(Member& member) {
  Committer::Outcome& outcome = member.outcome;
  if (outcome.landed || outcome.refusal->reason != Reason::IoError) return true;
  ipc::Change::Builder change = member.change();
  // An undo names every folder above, in case the buyer has deleted it. They are not ours to clear.
  if (member.takesBack) change.initNewFolders(0);
  const Committer::Outcome found = parts_.committer.settle(change, parts_.journal.folder());
  if (!found.note.empty()) outcome.note = found.note;
  return !found.landed && !found.refusal;
}

void Landing::conclude(const std::vector<Member*>& members) {
  std::vector<const Summary*> summaries;
  for (Member* member : members) {
    Summary& summary = member->summary;
    if (const auto& refusal = member->outcome.refusal) {
      refused_.add(member->paths);
      summary.blockReason = name(refusal->reason);
      summary.addDetail(refusal->detail);
    }
    summary.addDetail(member->outcome.note);
    summaries.push_back(&summary);
  }
  parts_.log.logOutcomes(summaries);
  for (const Member* it : members) it->onFate({it->summary, it->outcome.refusal, it->outcome.note});
}

}  // namespace supervisor
