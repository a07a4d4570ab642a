#pragma once

#include <optional>
#include <string>

#include "ipc/auditor.capnp.h"
#include "ipc/bridge.capnp.h"
#include "ipc/frame.h"
#include "ipc/worker.capnp.h"
#include "policy/relative_path.h"

namespace supervisor {

/// What the log and the buyer are told about a call.
struct Summary {
  ipc::LogEntry::Operation operation = ipc::LogEntry::Operation::READ;
  std::string tool;
  std::string kind;
  std::string path;
  std::string from;
  std::string contentHash;
  uint64_t size = 0;
  bool approved = false;
  std::string blockReason;

  void writeTo(ipc::LogEntry::Call::Builder entry) const;
};

/// One request of the agent's, from its arrival to its answer.
struct Call {
  explicit Call(ipc::Frame frame);

  bool isChange() const { return summary.operation == ipc::LogEntry::Operation::WRITE; }

  /// Only once `prepared` is set.
  ipc::Change::Reader change() const {
    return prepared->as<ipc::FromWorker>().getPrepared().getChange();
  }

  ipc::Frame request;
  uint64_t id;
  ipc::Action::Reader action;
  /// As asked at first, and as resolved once the worker has replied.
  Summary summary;
  policy::RelativePath path;
  policy::RelativePath destination;
  std::optional<ipc::Frame> prepared;
  bool cancelled = false;
  /// Its intent is logged, so it may have landed.
  bool committing = false;
};

}  // namespace supervisor
