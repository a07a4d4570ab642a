// Changes that were sent at once share their syncs. The next is prepared before the last has
// landed, and whatever might then have come out otherwise is thrown away and done again in turn.

#include "supervisor/serve/dispatcher.h"
#include "supervisor/serve/text_form.h"

namespace supervisor {
namespace {

// Enough that the worker never waits, and so few that little is lost if all must be done again.
constexpr size_t kMaxWithWorker = 4;

}  // namespace

Round Dispatcher::emptyRound() const {
  return {parts_.session.limits(), parts_.session.audit().counts()};
}

Round Dispatcher::roundBefore(Handle call) {
  Round round = emptyRound();
  for (auto earlier = calls_.begin(); earlier != call; ++earlier) {
    if (earlier->stage == Call::Stage::Cleared) round.add(*earlier);
  }
  return round;
}

// A change must not wait for SovGuard's opinion of the next.
bool Dispatcher::takesRounds() const {
  return state_ == policy::State::Active && !parts_.secondOpinion.enabled();
}

Dispatcher::Handle Dispatcher::nextToPrepareEarly() {
  if (roundIsFull_ || !takesRounds()) return calls_.end();
  size_t bytes = 0;
  size_t withWorker = 0;
  for (auto call = calls_.begin(); call != calls_.end(); ++call) {
    if (call->stage == Call::Stage::Asking) continue;
    if (!Round::writesFile(*call)) break;
    if (call->stage == Call::Stage::Queued) {
      const bool fits = withWorker < kMaxWithWorker && bytes + call->size() <= Round::kMaxBytes;
      // The call that the worker has may lie behind this one, and be a search.
      const bool knowsWork = withWorker == parts_.crew.worker.openRequests();
      return bytes > 0 && fits && knowsWork && !followsAnother(call) ? call : calls_.end();
    }
    bytes += call->size();
    withWorker += call->withWorker() ? 1 : 0;
  }
  return calls_.end();
}

void Dispatcher::takeEarly(Handle call, ipc::Frame reply) {
  const Summary asked = call->summary;
  if (!roundIsFull_ && joinsRound(call, std::move(reply))) return askOrClear(*call);
  roundIsFull_ = true;
  call->summary = asked;
  call->resolved.clear();
  call->requeue();
}

// Even a refusal may be due to what has not landed yet, so none is final here.
bool Dispatcher::joinsRound(Handle call, ipc::Frame reply) try {
  if (!takesRounds() || !reply.as<ipc::FromWorker>().isPrepared()) return false;
  call->takePrepared(std::move(reply), access_);
  if (!roundBefore(call).admits(*call) || followsAnother(call)) return false;
  requireCommittable(*call);
  return !parts_.approvals.needsBuyer(call->petition());
} catch (const policy::Refused&) {
  return false;
}

std::vector<Dispatcher::Handle> Dispatcher::gatherRound(Handle first) {
  std::vector<Handle> members;
  Round round = emptyRound();
  for (auto call = first; call != calls_.end() && call->stage == Call::Stage::Cleared; ++call) {
    if (call != first && !(takesRounds() && round.admits(*call))) break;
    round.add(*call);
    members.push_back(call);
  }
  return members;
}

void Dispatcher::commit(Handle first) {
  const policy::Counts before = parts_.session.audit().counts();
  std::vector<Handle> open = gatherRound(first);
  Landing landing({*parts_.crew.committer, parts_.session.audit(), *journal_});
  try {
    for (const Handle call : std::vector(open)) {
      landing.add({call->change(), call->summary, call->modeMask}, [&, call](const Fate& fate) {
        std::erase(open, call);
        takeFate(call, fate);
      });
    }
    landing.flush();
  } catch (const std::exception&) {
    if (!landing.hasReachedCommitter()) throw;
    for (const Handle call : open) call->stage = Call::Stage::CutShort;
    throw;
  }
  parts_.ledger.warnOfLimits(before);
}

void Dispatcher::takeFate(Handle call, const Fate& fate) {
  call->summary = fate.summary;
  ipc::Draft<ipc::Result> result;
  result->setPath(ipc::bytes(fate.summary.path));
  if (fate.refusal) {
    writeRefusal(*fate.refusal, *result);
  } else {
    result->initChanged().setSize(fate.summary.size);
    result->getChanged().setHash(ipc::bytes(fate.summary.contentHash));
    if (call->action.isEdit()) result->getChanged().setDiff(ipc::bytes(call->diff));
    if (const std::string form = describeChangeOfForm(call->proposal()); !form.empty()) {
      ipc::fill(result->initNotes(1), {form + " The bytes are as you gave them."});
    }
  }
  parts_.ledger.concludeLanded(*call, *result);
  if (!fate.note.empty()) parts_.session.audience().warn(fate.summary.path + ": " + fate.note);
  retire(call, *result);
}

}  // namespace supervisor
