// The buyer's commands, as far as they concern calls and the relay.
#include <fmt/core.h>

#include "ipc/bytes.h"
#include "policy/text.h"
#include "supervisor/serve/tool_session.h"

namespace supervisor {

using ipc::ToSession;
using policy::State;

bool ToolSession::takes(ToSession::Reader request, const Respond& respond) {
  if (request.isApprove()) {
    approve(request, respond);
  } else if (request.isReject()) {
    const auto rejection = request.getReject();
    if (request.getFromPage()) notePage(ipc::view(rejection.getId()));
    reply(respond, true,
          dispatcher_.reject(ipc::view(rejection.getId()), ipc::view(rejection.getReason())));
  } else if (request.isInspect()) {
    Prompts::showInFull(*dispatcher_.findAsking(ipc::view(request.getInspect())), respond);
  } else if (request.isAccept() && mustDeferAccept()) {
    deferredAccepts_.push_back(respond);
  } else {
    return false;
  }
  return true;
}

void ToolSession::onObeyed(ToSession::Reader request) {
  if (request.isPause()) tellRelay(ipc::Command::PAUSE);
  if (request.isResume()) tellRelay(ipc::Command::RESUME);
  dispatcher_.advance();
}

void ToolSession::describe(ipc::FromSession::Status::Builder status) const {
  status.setMode(ipc::bytes(settings().access.writable ? settings().mode() : "read-only"));
  prompts_.listPending(status);
}

void ToolSession::approve(ToSession::Reader request, const Respond& respond) {
  const auto approval = request.getApprove();
  const std::string_view id = ipc::view(approval.getId());
  const Approvals::Leave leave{approvals_.folderAbove(id, ipc::view(approval.getFolder())),
                               approval.getRemovals(), request.getFromPage()};
  if (lifecycle().state() == State::Paused) {
    throw std::invalid_argument("the session is paused; resume it, then approve");
  }
  if (request.getFromPage()) notePage(id);
  Call& call =
      dispatcher_.approve(id, approval.getWholeFolder() ? std::optional(leave) : std::nullopt);
  if (approval.getWholeFolder()) {
    session_.audience().event(
        fmt::format("Changes under {}/ are approved from now on, {}", leave.folder.text(),
                    leave.removals ? "deletions and moves too, unless flagged"
                                   : "but for deletions, moves and flagged ones"));
  }
  if (lifecycle().state() == State::Disconnected) {
    return reply(respond, true, "Approved; it lands when the relay is back");
  }
  call.onOutcome = [respond, path = call.summary.path](ipc::Result::Reader outcome) {
    if (!outcome.isRefusal()) return reply(respond, true, "Applied: " + path);
    reply(respond, false,
          fmt::format("{} was not changed: {} ({})", path,
                      ipc::view(outcome.getRefusal().getReason()),
                      policy::clipUtf8(ipc::view(outcome.getRefusal().getMessage()), 1024)));
  };
}

void ToolSession::notePage(std::string_view promptId) {
  dispatcher_.findAsking(promptId)->summary.addDetail(kFromPage);
}

// The buyer's yes came first, so those changes land before the session ends.
bool ToolSession::mustDeferAccept() {
  return lifecycle().state() == State::Active && dispatcher_.owesApprovedChanges();
}

}  // namespace supervisor
