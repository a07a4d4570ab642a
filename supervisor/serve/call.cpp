#include "supervisor/serve/call.h"

#include <algorithm>
#include <utility>

#include "ipc/digest.h"
#include "ipc/shown.h"
#include "policy/text.h"
#include "supervisor/changes/stand_ins.h"
#include "supervisor/helpers/vetting.h"

namespace supervisor {
namespace {

using Operation = ipc::LogEntry::Operation;

constexpr size_t kMaxToolName = 64;
constexpr size_t kMaxDeliveries = 64;
// Two full lists, escaped, must fit into one line of the log.
constexpr size_t kMaxListed = 100;
constexpr size_t kMaxItem = 512;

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

void takeRisk(ipc::FromWorker::Risk::Reader risk, Summary& summary) {
  if (!(risk.getScore() >= 0 && risk.getScore() <= 1) || risk.getReasons().size() > kMaxListed ||
      risk.getHostFiles().size() > kMaxListed) {
    throw ipc::ProtocolError("its assessment is out of bounds");
  }
  summary.score = risk.getScore();
  summary.reasons.clear();
  summary.hostFiles.clear();
  for (const auto reason : risk.getReasons()) summary.reasons.push_back(clipped(reason, kMaxItem));
  for (const auto file : risk.getHostFiles()) {
    summary.hostFiles.push_back(clipped(file.getPath(), kMaxItem));
  }
}

}  // namespace

void writeRefusal(const policy::Refusal& refusal, ipc::Result::Builder result) {
  auto fields = result.initRefusal();
  fields.setReason(ipc::bytes(name(refusal.reason)));
  fields.setMessage(ipc::bytes(refusal.message));
  fields.setDetail(ipc::bytes(refusal.detail));
}

Call::Call(ipc::Frame frame, bool supervised) : request(std::move(frame)) {
  const auto call = request.as<ipc::FromBridge>().getCall();
  action = call.getAction();
  waiters.push_back({call.getId()});
  patience = std::chrono::milliseconds(call.getPatienceMs());
  std::tie(summary.operation, summary.kind) = classify(call);
  summary.tool = clipped(call.getTool(), kMaxToolName);
  summary.path = clipped(action.getPath());
  if (action.isMove()) summary.from = std::exchange(summary.path, clipped(action.getMove()));

  const std::string_view relayId = ipc::view(call.getRelayId());
  if (summary.kind.empty() || (!supervised && relayId.empty())) return;
  const kj::Array<capnp::word> canonical = capnp::canonicalize(action);
  fingerprint = ipc::sha256Hex(ipc::view(canonical.asBytes()));
  if (relayId.empty()) return;
  summary.delivery = ipc::contentHash(fingerprint + std::string(relayId));
  deliveries = {summary.delivery};
}

bool Call::answers(uint64_t id) const {
  return std::ranges::count(waiters, id, &Waiter::id) > 0;
}

bool Call::isDeliveredAgainBy(const Call& repeat) const {
  return std::ranges::count(deliveries, repeat.summary.delivery) > 0;
}

void Call::join(Call& repeat) {
  waiters.splice(waiters.end(), repeat.waiters);
  if (repeat.deliveries.empty() || isDeliveredAgainBy(repeat)) return;
  if (deliveries.size() < kMaxDeliveries) deliveries.push_back(repeat.summary.delivery);
}

bool Call::touches(const policy::RelativePath& path) const {
  const auto meets = [&](const auto& own) { return own.contains(path) || path.contains(own); };
  return std::ranges::any_of(paths, meets) || std::ranges::any_of(resolved, meets);
}

bool Call::overlaps(const Call& other) const {
  const auto touched = [&](const auto& path) { return touches(path); };
  return std::ranges::any_of(other.paths, touched) || std::ranges::any_of(other.resolved, touched);
}

void Call::takePrepared(ipc::Frame reply, const policy::Access& access) {
  prepared = std::move(reply);
  requireWellTyped(proposal());
  requireFaithful(proposal().getChange(), action, access);
  diff = diffToShow(proposal());
  unveiled = Unveiled::of(proposal());
  resolved.clear();
  if (action.isMove()) {
    resolved.push_back(policy::RelativePath::parse(ipc::view(change().getFrom())));
    summary.from = resolved.back().text();
  }
  resolved.push_back(policy::RelativePath::parse(ipc::view(change().getPath())));
  summary.path = resolved.back().text();
  summary.contentHash = ipc::view(ipc::shownHashOf(change().getAfter()));
  summary.size = ipc::shownBytesOf(change().getAfter()).size();
  summary.detail = unveiled ? describePutBack(unveiled->valuesPutBack) : "";
  takeRisk(proposal().getRisk(), summary);
}

void Call::requeue() {
  prepared.reset();
  unveiled.reset();
  diff.clear();
  stage = Stage::Queued;
}

policy::RelativePath Call::folder() const {
  policy::RelativePath folder = resolved.front().parent();
  while (!folder.contains(resolved.back().parent())) folder = folder.parent();
  return folder;
}

bool Call::makesExistingFolder() const {
  return action.isMakeFolder() && change().getBefore().getType() == ipc::NodeType::FOLDER;
}

Petition Call::petition() const {
  return {summary,
          folder(),
          clipped(proposal().getSecret(), kMaxItem),
          vetoed,
          makesExistingFolder(),
          unveiled && unveiled->changesLineOfStandIn};
}

ipc::Change::Reader Call::change() const {
  return unveiled ? (*unveiled->change).asReader() : proposal().getChange();
}

ipc::FromWorker::Prepared::Reader Call::proposal() const {
  return prepared->as<ipc::FromWorker>().getPrepared();
}

}  // namespace supervisor
