#include "supervisor/session/dispatcher.h"

#include <fmt/core.h>

#include <algorithm>

#include "ipc/bytes.h"

namespace supervisor {
namespace {

using policy::Reason;
using policy::Refused;
using policy::RelativePath;
using policy::State;

void enforce(std::optional<policy::Refusal> refusal) {
  if (refusal) throw Refused(std::move(*refusal));
}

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
      return call.isChange() && !call.prepared ? ipc::Result::REFUSAL : ipc::Result::CHANGED;
  }
}

void requireWanted(const Call& call, State state) {
  if (call.cancelled) throw Refused(Reason::Cancelled, "The call was cancelled");
  if (state == State::Paused) {
    throw Refused(Reason::NotActive, "The buyer has paused the session; try again later");
  }
  if (policy::isFinal(state)) throw Refused(Reason::NotActive, "The session has ended");
}

}  // namespace

Dispatcher::Dispatcher(const policy::AccessRules& rules, policy::HostPaths host, WorkerLink& worker,
                       Ledger& ledger, ipc::Callback onIdle)
    : access_(rules),
      host_(std::move(host)),
      worker_(worker),
      ledger_(ledger),
      onIdle_(std::move(onIdle)) {}

void Dispatcher::submit(ipc::Frame frame) {
  Call arrived(std::move(frame));
  if (calls_.size() >= ipc::MAX_OPEN_CALLS ||
      std::ranges::count(calls_, arrived.id, &Call::id) > 0) {
    throw ipc::ProtocolError("it opened too many calls, or one call twice");
  }
  const auto call = calls_.insert(calls_.end(), std::move(arrived));
  attempt(call, [&] {
    screen(*call);
    requireWanted(*call, state_);
  });
  advance();
}

void Dispatcher::cancel(uint64_t id) {
  const auto call = std::ranges::find(calls_, id, &Call::id);
  if (call == calls_.end()) return;
  call->cancelled = true;
  if (call == calls_.begin() && worker_.busy()) return worker_.cancel();
  attempt(call, [&] { requireWanted(*call, state_); });
  advance();
}

void Dispatcher::setState(State state) {
  state_ = state;
}

void Dispatcher::abandon() {
  worker_.cancel();
  const bool committing = !calls_.empty() && calls_.front().committing;
  for (auto next = std::next(calls_.begin(), committing ? 1 : 0); next != calls_.end();) {
    const auto call = next++;
    attempt(call, [&] { requireWanted(*call, State::Aborted); });
  }
  if (committing && !worker_.busy()) {
    ledger_.leaveOpen(calls_.front());
    calls_.clear();
  }
}

void Dispatcher::advance() {
  while (!calls_.empty() && !worker_.busy() && !ledger_.congested() &&
         state_ != State::Disconnected) {
    attempt(calls_.begin(), [&] { start(calls_.begin()); });
  }
  if (calls_.empty()) onIdle_();
}

void Dispatcher::attempt(Handle call, const std::function<void()>& step) {
  try {
    step();
  } catch (const Refused& refused) {
    ledger_.refuse(*call, refused.refusal());
    calls_.erase(call);
  }
}

// The path as asked. The worker checks it again as resolved.
void Dispatcher::screen(Call& call) const {
  const ipc::Action::Reader action = call.action;
  if (action.isMalformed()) throw Refused(Reason::BadRequest, ipc::copy(action.getMalformed()));
  call.path = RelativePath::parse(ipc::view(action.getPath()), host_);
  (action.isMove() ? call.summary.from : call.summary.path) = call.path.text();
  if (!call.isChange() && !action.isPreview()) return enforce(access_.checkRead(call.path, true));
  enforce(access_.checkChange(call.path, true));
  if (action.isMove()) {
    call.destination = RelativePath::parse(ipc::view(action.getMove()), host_);
    call.summary.path = call.destination.text();
    enforce(access_.checkChange(call.destination, true));
  }
  if (action.isWrite()) {
    enforce(policy::checkFileSize(call.path.text(), action.getWrite().size(),
                                  ledger_.limits().fileSize));
  }
}

void Dispatcher::admit(const Call& call) const {
  requireWanted(call, state_);
  enforce(call.isChange() ? checkWriteBudget(ledger_.limits(), ledger_.counts(), call.summary.size)
                          : checkReadBudget(ledger_.limits(), ledger_.counts()));
}

void Dispatcher::start(Handle call) {
  admit(*call);
  if (call->prepared) return commit(call);
  ipc::Draft<ipc::ToWorker> request;
  request->setAction(call->action);
  request->getAction().setPath(ipc::bytes(call->path.text()));
  if (call->action.isMove()) request->getAction().setMove(ipc::bytes(call->destination.text()));
  const Turn turn = call->isChange() ? Turn::WorkerPreparing : Turn::WorkerReading;
  worker_.ask(request, turn, [this, call](ipc::Frame reply) {
    // abandon() has answered it already.
    if (policy::isFinal(state_)) return;
    attempt(call, [&] {
      requireWanted(*call, state_);
      const auto message = reply.as<ipc::FromWorker>();
      message.isPrepared() ? takePrepared(*call, std::move(reply))
                           : conclude(call, message.getResult());
    });
    advance();
  });
}

void Dispatcher::takePrepared(Call& call, ipc::Frame reply) const {
  call.prepared = std::move(reply);
  const ipc::Change::Reader change = call.change();
  const auto resolved = [&](capnp::Data::Reader text) {
    const RelativePath path = RelativePath::parse(ipc::view(text));
    enforce(access_.checkChange(path, true));
    return std::string(path.text());
  };
  call.summary.path = resolved(change.getPath());
  if (call.action.isMove()) call.summary.from = resolved(change.getFrom());
  call.summary.contentHash = ipc::view(change.getAfter().getHash());
  call.summary.size = change.getAfter().getBytes().size();
}

void Dispatcher::commit(Handle call) {
  ipc::Draft<ipc::ToWorker> request;
  request->setCommit(call->change());
  if (call->action.isWrite() || call->action.isEdit()) {
    const std::string tempName =
        fmt::format(".jailbox-{:08x}{:08x}.tmp", arc4random(), arc4random());
    request->getCommit().setTempName(ipc::bytes(tempName));
  }
  ledger_.recordIntent(*call, request->getCommit());
  call->committing = true;
  worker_.ask(request, Turn::WorkerCommitting, [this, call](const ipc::Frame& reply) {
    ipc::Draft<ipc::Result> result(reply.as<ipc::FromWorker>().getResult());
    const bool applied = result->isChanged();
    if (applied && call->action.isEdit()) {
      result->getChanged().setDiff(call->prepared->as<ipc::FromWorker>().getPrepared().getDiff());
    }
    // After an I/O error the change may have landed all the same, and only the disk can tell.
    const bool certain =
        !result->isRefusal() ||
        ipc::view(result->asReader().getRefusal().getReason()) != name(Reason::IoError);
    conclude(call, *result);
    if (certain) ledger_.recordOutcome(applied);
    advance();
  });
}

void Dispatcher::conclude(Handle call, ipc::Result::Reader result) {
  if (!result.isRefusal() && result.which() != expectedResult(*call)) {
    throw ipc::ProtocolError("its result does not fit the request");
  }
  ledger_.conclude(*call, result);
  calls_.erase(call);
}

}  // namespace supervisor
