#pragma once

#include <sys/stat.h>

#include <list>
#include <optional>
#include <string>

#include "ipc/bridge.capnp.h"
#include "ipc/frame.h"
#include "ipc/loop.h"
#include "ipc/worker.capnp.h"
#include "policy/access.h"
#include "supervisor/changes/approvals.h"
#include "supervisor/changes/prepared.h"

namespace supervisor {

void writeRefusal(const policy::Refusal& refusal, ipc::Result::Builder result);

/// One request of the agent's, from its arrival to its outcome.
struct Call {
  enum class Stage { Queued, Working, Consulting, Asking, Cleared, CutShort };

  /// A call of the bridge's that is owed an answer. A change that is repeated has several, and one
  /// that has outlasted the agent's patience may have none.
  struct Waiter {
    uint64_t id;
    std::unique_ptr<ipc::Timer> patience;
  };

  Call(ipc::Frame frame, bool supervised);

  bool isChange() const { return summary.operation == ipc::LogEntry::Operation::WRITE; }
  bool withWorker() const { return stage == Stage::Working; }
  bool answers(uint64_t id) const;
  size_t size() const { return request.size() + (prepared ? prepared->size() : 0) + diff.size(); }

  bool isDeliveredAgainBy(const Call& repeat) const;

  /// Takes over the waiter of a call that repeats this one.
  void join(Call& repeat);

  /// Whether one of its paths is that one, or lies above or below it.
  bool touches(const policy::RelativePath& path) const;
  bool overlaps(const Call& other) const;

  /// Throws ProtocolError if the worker prepared another change than was asked for.
  void takePrepared(ipc::Frame reply, const policy::Access& access);

  /// Forgets what was prepared, but not where its paths led.
  void requeue();

  /// Only while `prepared` is set.
  ipc::FromWorker::Prepared::Reader proposal() const;
  ipc::Change::Reader change() const;
  bool makesExistingFolder() const;
  Petition petition() const;

  /// The innermost folder that holds all that the change touches.
  policy::RelativePath folder() const;

  ipc::Frame request;
  ipc::Action::Reader action;
  std::list<Waiter> waiters;
  std::chrono::steady_clock::time_point arrival = std::chrono::steady_clock::now();
  std::chrono::milliseconds patience;
  /// As asked at first, and as resolved once the worker has replied.
  Summary summary;
  /// The path, or a move's source and destination: as asked, and for a change as resolved.
  std::vector<policy::RelativePath> paths;
  std::vector<policy::RelativePath> resolved;
  std::optional<ipc::Frame> prepared;
  std::unique_ptr<Unveiled> unveiled;
  /// What the worker has answered, until it is released.
  std::optional<ipc::Frame> found;
  std::string diff;
  /// The bits that something new may have.
  uint16_t modeMask = ALLPERMS;

  /// Of a change that may come again: a hash of what it asks for, and each `delivery` of it.
  std::string fingerprint;
  std::vector<std::string> deliveries;

  Stage stage = Stage::Queued;
  bool cancelled = false;
  /// SovGuard has blocked it, whatever its score.
  bool vetoed = false;
  /// It has had to wait for the buyer, or behind a change that does.
  bool held = false;
  /// The agent was told to ask again for the outcome.
  bool outlasted = false;
  std::string promptId;
  std::function<void(ipc::Result::Reader)> onOutcome;
};

}  // namespace supervisor
