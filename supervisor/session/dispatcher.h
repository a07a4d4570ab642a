#pragma once

#include <list>

#include "policy/access.h"
#include "policy/state.h"
#include "supervisor/session/call.h"
#include "supervisor/session/ledger.h"
#include "supervisor/session/worker_link.h"

namespace supervisor {

/// Takes each call through the checks and to the worker, in the order of arrival.
class Dispatcher {
 public:
  /// `host` is empty for a remote agent. `onIdle` runs whenever no call is left open.
  Dispatcher(const policy::AccessRules& rules, policy::HostPaths host, WorkerLink& worker,
             Ledger& ledger, ipc::Callback onIdle);

  void submit(ipc::Frame frame);
  void cancel(uint64_t id);

  /// Calls are served while active, held while disconnected, and refused otherwise.
  void setState(policy::State state);

  /// Starts whatever can start.
  void advance();

  /// Once the state is final: refuses all that is open, but for a commit in progress.
  void abandon();

  bool idle() const { return calls_.empty(); }

 private:
  using Handle = std::list<Call>::iterator;

  void screen(Call& call) const;
  void admit(const Call& call) const;
  void start(Handle call);
  void takePrepared(Call& call, ipc::Frame reply) const;
  void commit(Handle call);
  void conclude(Handle call, ipc::Result::Reader result);

  /// Runs one step of a call. A refusal ends the call, not the session.
  void attempt(Handle call, const std::function<void()>& step);

  policy::Access access_;
  policy::HostPaths host_;
  WorkerLink& worker_;
  Ledger& ledger_;
  ipc::Callback onIdle_;
  policy::State state_ = policy::State::Pending;
  /// If the worker is busy with a call, it is the first.
  std::list<Call> calls_;
};

}  // namespace supervisor
