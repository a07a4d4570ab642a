#include "supervisor/session/call.h"

#include <utility>

#include "ipc/bytes.h"
#include "policy/text.h"

namespace supervisor {
namespace {

using Operation = ipc::LogEntry::Operation;

constexpr size_t kMaxToolName = 64;

std::string clipped(capnp::Data::Reader text, size_t maxBytes = policy::RelativePath::kMaxLength) {
  return std::string(policy::clipUtf8(ipc::view(text), maxBytes));
}

// The log's operation, and for a change its kind.
std::pair<Operation, const char*> classify(ipc::FromBridge::Call::Reader call) {
  const ipc::Action::Reader action = call.getAction();
  switch (action.which()) {
    case ipc::Action::MALFORMED:
      return {call.getMeantToChange() ? Operation::WRITE : Operation::READ, ""};
    case ipc::Action::READ:
    case ipc::Action::STAT:
    case ipc::Action::PREVIEW:
      return {Operation::READ, ""};
    case ipc::Action::LIST:
      return {Operation::LIST_DIR, ""};
    case ipc::Action::WALK:
      return {action.getWalk().getPattern().size() > 0 ? Operation::SEARCH : Operation::LIST_DIR,
              ""};
    case ipc::Action::SEARCH:
      return {Operation::SEARCH, ""};
    case ipc::Action::WRITE:
    case ipc::Action::EDIT:
      return {Operation::WRITE, "write"};
    case ipc::Action::MAKE_FOLDER:
      return {Operation::WRITE, "mkdir"};
    case ipc::Action::MOVE:
      return {Operation::WRITE, "move"};
    case ipc::Action::REMOVE:
      return {Operation::WRITE, "delete"};
    case ipc::Action::UNSET:
      break;
  }
  throw ipc::ProtocolError("a call has no known action");
}

}  // namespace

void Summary::writeTo(ipc::LogEntry::Call::Builder entry) const {
  entry.setOperation(operation);
  entry.setTool(ipc::bytes(tool));
  entry.setKind(ipc::bytes(kind));
  entry.setPath(ipc::bytes(path));
  entry.setFrom(ipc::bytes(from));
  entry.setContentHash(ipc::bytes(contentHash));
  entry.setSizeBytes(size);
  entry.setApproved(approved);
  entry.setBlockReason(ipc::bytes(blockReason));
}

Call::Call(ipc::Frame frame)
    : request(std::move(frame)),
      id(request.as<ipc::FromBridge>().getCall().getId()),
      action(request.as<ipc::FromBridge>().getCall().getAction()) {
  std::tie(summary.operation, summary.kind) = classify(request.as<ipc::FromBridge>().getCall());
  summary.tool = clipped(request.as<ipc::FromBridge>().getCall().getTool(), kMaxToolName);
  summary.path = clipped(action.getPath());
  if (action.isMove()) summary.from = std::exchange(summary.path, clipped(action.getMove()));
}

}  // namespace supervisor
