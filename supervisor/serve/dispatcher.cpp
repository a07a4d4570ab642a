#include "supervisor/serve/dispatcher.h"

#include <fmt/core.h>

#include <algorithm>

#include "ipc/shown.h"
#include "policy/text.h"
#include "supervisor/helpers/vetting.h"

namespace supervisor {
namespace {

using policy::enforce;
using policy::Reason;
using policy::Refused;
using policy::RelativePath;
using policy::State;
using Stage = Call::Stage;
using namespace std::chrono_literals;

// Half of the calls that may be open, so that reads always get through.
constexpr size_t kMaxHeld = ipc::MAX_OPEN_CALLS / 2;
constexpr size_t kMaxHeldBytes = 256 * policy::kMiB;
constexpr size_t kMaxReason = 4096;

ipc::Result::Which expectedResult(const Call& call) {
  switch (call.action.which()) {
    case ipc::Action::READ:
      return ipc::Result::CONTENT;
    case ipc::Action::LIST:
    case ipc::Action::WALK:
      return ipc::Result::ENTRIES;
    case ipc::Action::STAT:
      return ipc::Result::INFO;
    case ipc::Action::SEARCH:
      return ipc::Result::MATCHES;
    default:
      // A change has not happened before it is committed, whatever the worker says.
      return call.isChange() ? ipc::Result::REFUSAL : ipc::Result::CHANGED;
  }
}

void requireFitting(const Call& call, ipc::Result::Reader result) {
  if (result.isRefusal()) {
    vettedRefusal(result.getRefusal());
  } else if (result.which() != expectedResult(call)) {
    throw ipc::ProtocolError("its result does not fit the request");
  }
  if (result.isContent()) requireHash(result.getContent().getFileHash());
}

void requireWanted(const Call& call, State state) {
  if (call.cancelled) throw Refused(Reason::Cancelled, "The call was cancelled");
  if (state == State::Paused) {
    throw Refused(Reason::NotActive, "The buyer has paused the session; try again later");
  }
  if (policy::isFinal(state))
    throw Refused(Reason::NotActive, "The session has ended; ask the buyer for a new one");
}

}  // namespace

void Dispatcher::submit(ipc::Frame frame) {
  Call arrived(std::move(frame), parts_.approvals.supervised());
  requireRoomForCall(arrived.waiters.front().id);
  if (takeAsRepeat(arrived)) return;
  const auto call = calls_.insert(calls_.end(), std::move(arrived));
  attempt(call, [&] {
    screen(*call);
    requireWanted(*call, state_);
    startPatience(*call, call->waiters.front(), call->patience);
  });
  advance();
}

void Dispatcher::requireRoomForCall(uint64_t id) const {
  size_t open = 0;
  for (const Call& call : calls_) {
    open += call.waiters.size();
    if (open >= ipc::MAX_OPEN_CALLS || call.answers(id)) {
      throw ipc::ProtocolError("it opened too many calls, or one call twice");
    }
  }
}

bool Dispatcher::takeAsRepeat(Call& arrived) {
  if (arrived.fingerprint.empty()) return false;
  if (const auto outcome = parts_.memory.recall(arrived)) {
    ipc::Draft<ipc::Result> result;
    outcome->writeTo(*result);
    parts_.ledger.repeat(arrived.waiters.front().id, outcome->summary, *result);
    return true;
  }
  for (auto call = calls_.begin(); call != calls_.end(); ++call) {
    if (!call->isDeliveredAgainBy(arrived) && !isAskedAgain(call, arrived)) continue;
    call->join(arrived);
    startPatience(*call, call->waiters.back(), arrived.patience);
    return true;
  }
  return false;
}

bool Dispatcher::isAskedAgain(Handle call, const Call& arrived) {
  if (!parts_.approvals.supervised() || call->cancelled) return false;
  if (call->fingerprint != arrived.fingerprint) return false;
  // A, B, A on one file are three changes, unless the agent was told to repeat the first.
  return call->outlasted || std::none_of(std::next(call), calls_.end(), [&](const Call& later) {
           return later.isChange() && later.overlaps(*call);
         });
}

// The path as asked. The worker checks it again as resolved.
void Dispatcher::screen(Call& call) const {
  const ipc::Action::Reader action = call.action;
  if (action.isMalformed()) throw Refused(Reason::BadRequest, ipc::copy(action.getMalformed()));
  const RelativePath path = RelativePath::parse(ipc::view(action.getPath()), host_);
  call.paths = {path};
  (action.isMove() ? call.summary.from : call.summary.path) = path.text();
  if (!call.isChange() && !action.isPreview()) return enforce(access_.checkRead(path, true));
  enforce(access_.checkChange(path, true));
  if (action.isMove()) {
    call.paths.push_back(RelativePath::parse(ipc::view(action.getMove()), host_));
    call.summary.path = call.paths.back().text();
    enforce(access_.checkChange(call.paths.back(), true));
  }
  if (action.isWrite()) {
    enforce(policy::checkFileSize(path.text(), action.getWrite().size(),
                                  parts_.session.limits().fileSize));
  }
}

void Dispatcher::cancel(uint64_t id) {
  const auto call = std::ranges::find_if(calls_, [&](const Call& it) { return it.answers(id); });
  if (call == calls_.end()) return;
  if (call->waiters.size() > 1) {
    return parts_.ledger.release(*call, id, {Reason::Cancelled, "The call was cancelled"});
  }
  call->cancelled = true;
  if (call->withWorker()) return parts_.crew.worker.cancel();
  attempt(call, [&] { requireWanted(*call, state_); });
  advance();
}

Dispatcher::Handle Dispatcher::findAsking(std::string_view promptId) {
  parts_.approvals.find(promptId);
  return std::ranges::find(calls_, promptId, &Call::promptId);
}

Call& Dispatcher::approve(std::string_view promptId, const std::optional<Approvals::Leave>& leave) {
  Call& named = *findAsking(promptId);
  for (const std::string& id : parts_.approvals.approve(promptId, leave)) {
    Call& call = *std::ranges::find(calls_, id, &Call::promptId);
    if (&call != &named) passByLeave(call);
    call.summary.approved = true;
    call.stage = Stage::Cleared;
  }
  return named;
}

std::string Dispatcher::reject(std::string_view promptId, std::string_view reason) {
  const auto call = findAsking(promptId);
  const std::string path = call->summary.path;
  const std::string_view why = policy::clipUtf8(policy::trim(reason), kMaxReason);
  refuse(call, {Reason::Rejected,
                fmt::format("The buyer rejected this change, so nothing was written{}{}",
                            why.empty() ? "" : ". The reason: ", why)});
  return "Rejected: " + path;
}

void Dispatcher::setState(State state) {
  state_ = state;
  // The buyer may undo changes during a pause.
  if (state == State::Paused) parts_.memory.forgetHeardOutcomes();
}

bool Dispatcher::owesApprovedChanges() const {
  return std::ranges::any_of(
      calls_, [](const Call& call) { return call.held && call.stage == Stage::Cleared; });
}

void Dispatcher::startPatience(Call& call, Call::Waiter& waiter,
                               std::chrono::milliseconds patience) {
  if (!parts_.approvals.supervised() || !call.isChange() || patience == 0ms) return;
  if (!waiter.patience)
    waiter.patience = std::make_unique<ipc::Timer>(parts_.session.premises().loop);
  waiter.patience->start(patience, [this, &call, &waiter] {
    // Only a held change counts against the bound, so no other may go on without a waiter.
    if (!call.held) return startPatience(call, waiter, 1s);
    call.outlasted = true;
    parts_.ledger.release(call, waiter.id, parts_.prompts.notYet());
  });
}

bool Dispatcher::followsAnother(Handle call) {
  return call->isChange() && std::any_of(calls_.begin(), call, [&](const Call& earlier) {
           return earlier.isChange() && earlier.overlaps(*call);
         });
}

void Dispatcher::hold(Call& call) const {
  if (agentLeft_) throw Refused(Reason::NotActive, "The session ended before the buyer answered");
  if (call.held) return;
  size_t count = 0;
  size_t bytes = 0;
  for (const Call& other : calls_) {
    count += other.held ? 1 : 0;
    bytes += other.held ? other.size() : 0;
  }
  if (count >= kMaxHeld || (count > 0 && bytes + call.size() > kMaxHeldBytes)) {
    throw Refused(Reason::QueueFull,
                  "Nothing was written: too many changes wait for the buyer already. "
                  "Try again when those are settled");
  }
  call.held = true;
}

Dispatcher::Handle Dispatcher::nextToStart() {
  for (auto next = calls_.begin(); next != calls_.end();) {
    const auto call = next++;
    if (call->stage == Stage::Asking || (call->stage == Stage::Queued && followsAnother(call))) {
      attempt(call, [&] { hold(*call); });
    } else if (!call->held || state_ != State::Paused || agentLeft_) {
      return call;
    }
  }
  return calls_.end();
}

void Dispatcher::advance() {
  while (!parts_.secondOpinion.waiting() && !parts_.ledger.congested() &&
         state_ != State::Disconnected && !policy::isFinal(state_)) {
    if (const auto early = nextToPrepareEarly(); early != calls_.end()) {
      handToWorker(early);
      continue;
    }
    if (parts_.crew.worker.busy()) break;
    roundIsFull_ = false;
    const auto call = nextToStart();
    if (call == calls_.end()) break;
    attempt(call, [&] { start(call); });
  }
  parts_.prompts.present();
  parts_.onProgress();
}

void Dispatcher::abandon() {
  parts_.crew.worker.cancel();
  for (auto next = calls_.begin(); next != calls_.end();) {
    const auto call = next++;
    if (call->stage != Stage::CutShort) {
      attempt(call, [&] { requireWanted(*call, State::Aborted); });
    } else {
      parts_.ledger.leaveOpen(*call);
      calls_.erase(call);
    }
  }
  parts_.prompts.present();
}

void Dispatcher::attempt(Handle call, const std::function<void()>& step) {
  try {
    step();
  } catch (const Refused& refused) {
    refuse(call, refused.refusal());
  }
}

void Dispatcher::start(Handle call) {
  requireWanted(*call, state_);
  requireBudget(*call);
  requireUnblocked(*call);
  call->stage == Stage::Cleared ? commit(call) : handToWorker(call);
}

void Dispatcher::handToWorker(Handle call) {
  ipc::Draft<ipc::ToWorker> request;
  request->setAction(call->action);
  request->getAction().setPath(ipc::bytes(call->paths.front().text()));
  if (call->action.isMove()) request->getAction().setMove(ipc::bytes(call->paths.back().text()));
  call->stage = Stage::Working;
  const Turn turn = call->isChange() ? Turn::WorkerPreparing : Turn::WorkerReading;
  parts_.crew.worker.start(request, turn, [this, call](ipc::Frame reply) {
    // abandon() has answered it already.
    if (policy::isFinal(state_)) return;
    attempt(call, [&] {
      requireWanted(*call, state_);
      if (call->isChange() && (roundIsFull_ || !roundBefore(call).empty())) {
        return takeEarly(call, std::move(reply));
      }
      // One that was sent early has not been held to the budget yet.
      if (call->isChange()) requireBudget(*call);
      reply.as<ipc::FromWorker>().isPrepared() ? takePrepared(call, std::move(reply))
                                               : takeResult(call, std::move(reply));
    });
    advance();
  });
}

void Dispatcher::requireBudget(const Call& call) const {
  const policy::Limits& limits = parts_.session.limits();
  const policy::Counts& counts = parts_.session.audit().counts();
  enforce(call.isChange() ? checkWriteBudget(limits, counts, call.summary.size)
                          : checkReadBudget(limits, counts));
}

// These would show what the file holds, or give it a name that is not blocked.
void Dispatcher::requireUnblocked(const Call& call) const {
  const ipc::Action::Reader action = call.action;
  if (!action.isRead() && !action.isPreview() && !action.isEdit() && !action.isMove()) return;
  const RelativePath& source = call.resolved.empty() ? call.paths.front() : call.resolved.front();
  parts_.secondOpinion.requireUnblocked(source.text());
}

void Dispatcher::takeResult(Handle call, ipc::Frame reply) {
  const auto result = call->found.emplace(std::move(reply)).as<ipc::FromWorker>().getResult();
  requireFitting(*call, result);
  SecondOpinion& second = parts_.secondOpinion;
  const ipc::Callback release = [this, call, result, &second] {
    if (!second.mayReveal(result)) return conclude(call, result);
    ipc::Draft<ipc::Result> redacted;
    second.redact(result, *redacted);
    conclude(call, *redacted);
  };
  if (!result.isContent() && !result.isChanged() && !result.isMatches()) return release();
  const std::string_view path = ipc::view(result.getPath());
  call->summary.path = policy::clipUtf8(path, RelativePath::kMaxLength);
  if (result.isMatches())
    return consult(call, {second.linesToSend(*call, result, access_), path}, release);
  second.requireUnblocked(call->summary.path);
  const auto shown =
      result.isContent() ? result.getContent().getBytes() : result.getChanged().getDiff();
  consult(call, {ipc::view(shown), path, result.getConfidential()}, release);
}

void Dispatcher::takePrepared(Handle call, ipc::Frame reply) {
  call->takePrepared(std::move(reply), access_);
  requireAsAsked(*call);
  // Through a link, it meets an earlier change after all. It is prepared again after that one.
  if (followsAnother(call)) return call->requeue();
  // All that would refuse it anyway comes first, so that such a change is sent nowhere.
  requireCommittable(*call);
  holdForBuyer(*call);
  consult(call,
          {ipc::view(ipc::shownBytesOf(call->change().getAfter())), call->summary.path,
           call->proposal().getConfidential(), !call->summary.hostFiles.empty()},
          [this, call] { askOrClear(*call); });
}

void Dispatcher::requireCommittable(Call& call) {
  parts_.crew.committer->inspect(call.change(), journal_->folder(), [&](auto inspection) {
    const bool isNew = call.change().getBefore().getType() == ipc::NodeType::ABSENT;
    call.modeMask = isNew ? inspection.getCreationMask() : ALLPERMS;
  });
  requireUnblocked(call);
  enforce(parts_.memory.checkFresh(call));
  requireBudget(call);
}

// The worker's word is not enough for where a change goes.
void Dispatcher::requireAsAsked(const Call& call) const {
  if (call.makesExistingFolder()) return;
  for (size_t i = 0; i < call.paths.size(); ++i) {
    if (parts_.crew.committer->leadsTo(call.paths[i], call.resolved[i])) continue;
    throw Refused(Reason::Stale, fmt::format("{} has changed in the meantime; read it again",
                                             call.paths[i].text()));
  }
}

void Dispatcher::passByLeave(Call& call) const {
  parts_.prompts.passOver(call);
  const Approvals::Leave* leave = parts_.approvals.leaveFor(call.petition());
  if (leave != nullptr && leave->fromPage) call.summary.addDetail(kFromPage);
}

void Dispatcher::askOrClear(Call& call) const {
  if (holdForBuyer(call)) {
    call.promptId = parts_.approvals.ask(call.petition());
    call.stage = Stage::Asking;
    return parts_.prompts.announce(call);
  }
  call.summary.approved = parts_.approvals.covers(call.petition());
  if (call.summary.approved) passByLeave(call);
  call.stage = Stage::Cleared;
}

bool Dispatcher::holdForBuyer(Call& call) const {
  if (!parts_.approvals.needsBuyer(call.petition())) return false;
  call.held = false;  // It has grown, so it is measured again.
  hold(call);
  return true;
}

void Dispatcher::consult(Handle call, const SecondOpinion::Subject& subject,
                         const ipc::Callback& next) {
  if (!parts_.secondOpinion.concerns(*call, subject)) return next();
  call->stage = Stage::Consulting;
  parts_.secondOpinion.ask(subject, [this, call, next](const SecondOpinion::Opinion& opinion) {
    attempt(call, [&] {
      parts_.secondOpinion.weigh(*call, opinion);
      requireWanted(*call, state_);
      next();
    });
    advance();
  });
}

void Dispatcher::refuse(Handle call, const policy::Refusal& refusal) {
  ipc::Draft<ipc::Result> result;
  writeRefusal(refusal, *result);
  conclude(call, *result);
}

void Dispatcher::conclude(Handle call, ipc::Result::Reader result) {
  if (call->stage == Stage::Consulting) parts_.secondOpinion.withdraw();
  parts_.ledger.conclude(*call, result);
  retire(call, result);
}

void Dispatcher::retire(Handle call, ipc::Result::Reader result) {
  parts_.memory.learn(*call, result);
  const bool rejected = call->summary.blockReason == name(Reason::Rejected);
  parts_.approvals.settle(call->promptId, rejected ? "rejected" : "withdrawn by the agent");
  if (call->onOutcome) call->onOutcome(result);
  calls_.erase(call);
}

}  // namespace supervisor
