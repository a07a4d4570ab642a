#pragma once

#include <deque>

#include "ipc/worker.capnp.h"
#include "policy/refusal.h"
#include "supervisor/helpers/client.h"
#include "supervisor/helpers/worker.h"

namespace supervisor {

/// The worker does one thing at a time, and replies in order.
class WorkerClient : public Client<ipc::ToWorker, ipc::FromWorker> {
 public:
  using Request = ipc::Draft<ipc::ToWorker>;
  using OnReply = std::function<void(ipc::Frame)>;

  /// Waits until the worker has proved its walls.
  explicit WorkerClient(WorkerStart&& start);

  /// For a command of the buyer's: it blocks, and throws Refused for a refusal. `onProgress` hears
  /// how far a scan has come.
  ipc::Frame ask(Request& request, Turn turn, const std::function<void(uint64_t)>& onProgress = {});

  /// For a session, which then uses only those below. If the worker dies or misbehaves, the
  /// loop throws, unless the session `isEnding`.
  void serveOn(ipc::Loop& loop, const std::function<bool()>& isEnding);

  size_t openRequests() const { return open_.size(); }
  bool busy() const { return !open_.empty(); }
  /// While it is busy, only a change may follow, and only on a change: a search would stop for it.
  void start(Request& request, Turn turn, OnReply onReply);

  /// Hurries a walk or a search. Its reply still comes.
  void cancel();

 private:
  struct Open {
    Turn turn;
    OnReply onReply;
  };

  Turn turn() const { return busy() ? open_.front().turn : Turn::Silent; }

  size_t maxFrame_;
  ipc::Link* link_ = nullptr;
  std::deque<Open> open_;
};

}  // namespace supervisor
