#include "fsworker/reader/server.h"

#include "fsworker/paths/refusals.h"
#include "fsworker/reader/locate.h"
#include "fsworker/reader/lookalike.h"
#include "fsworker/reader/operations.h"
#include "ipc/bytes.h"

namespace fsworker {
namespace {

using ipc::Action;
using ipc::ToWorker;

Located locateAs(const Workspace& workspace, Source& source, Action::Reader action,
                 std::string_view asked) {
  if (action.isStat() || action.isPreview()) return {resolveToRead(workspace, asked)};
  const ipc::Part part = action.isRead()   ? ipc::Part::BYTES
                         : action.isList() ? ipc::Part::NAMES
                                           : ipc::Part::STATUS;
  return locate(workspace, source, asked, {part, workspace.maxFileSize});
}

// An edit must name its file exactly, and so must its preview.
Located locateFor(const Workspace& workspace, Source& source, Action::Reader action) try {
  return locateAs(workspace, source, action, ipc::view(action.getPath()));
} catch (const policy::Refused& refused) {
  if (refused.refusal().reason != Reason::Missing || action.isPreview()) throw;
  const auto twin = findTwin(workspace, source, ipc::view(action.getPath()));
  std::optional<Located> found;
  if (!twin || !succeeds([&] { found = locateAs(workspace, source, action, twin->text()); })) throw;
  return std::move(*found);
}

void perform(const Server& server, const Sources& sources, Action::Reader action,
             ipc::FromWorker::Builder reply) try {
  const Workspace& workspace = server.workspace;
  if (action.isWrite() || action.isEdit() || action.isMakeFolder() || action.isMove() ||
      action.isRemove()) {
    return prepare(workspace, *sources.main, action, reply.initPrepared());
  }
  Source& source = *sources.main;
  const Located located = locateFor(workspace, source, action);
  const Place& place = located.place;
  auto result = reply.initResult();
  result.setPath(ipc::bytes(place.path.text()));
  result.setConfidential(workspace.access.allows(place.path));
  // While a walk or search is open, all that the supervisor can do is cancel it or hang up.
  Deadline deadline(server.timeAllowed, [&] {
    return (server.inbox != nullptr && server.inbox->holdsMore()) || server.supervisor.hasInput();
  });
  switch (action.which()) {
    case Action::READ:
      return read(workspace, located, action.getRead(), server.team, result);
    case Action::LIST:
      return list(workspace, source, located, action.getList(), result);
    case Action::STAT:
      return describe(place, result);
    case Action::WALK:
      return walk(workspace, source, place, action.getWalk(), deadline, result);
    case Action::SEARCH:
      return search(workspace, sources, place, action.getSearch(), deadline, server.team, result);
    case Action::PREVIEW:
      return preview(workspace, place, action.getPreview(), result);
    default:
      refuse(Reason::BadRequest, "The call names no operation");
  }
} catch (const policy::Refused& refused) {
  if (refused.refusal().reason == Reason::Missing) {
    pointOutLookalike(server.workspace, *sources.main, ipc::view(action.getPath()));
  }
  throw;
}

void sendProgress(ipc::Channel& supervisor, uint64_t files) {
  ipc::Draft<ipc::FromWorker> message;
  message->setProgress(files);
  supervisor.send(message);
}

void perform(const Server& server, ToWorker::Reader request, ipc::FromWorker::Builder reply) {
  const Workspace& workspace = server.workspace;
  const Sources local = server.remote != nullptr ? Sources() : Sources::local(workspace.root);
  const Sources& sources = server.remote != nullptr ? *server.remote : local;
  switch (request.which()) {
    case ToWorker::ACTION:
      return perform(server, sources, request.getAction(), reply);
    case ToWorker::EXAMINE:
      return examine(workspace, ipc::view(request.getExamine()), reply.initFound());
    case ToWorker::PATCH:
      return reply.setPatch(ipc::bytes(patch(request.getPatch())));
    case ToWorker::SCAN:
      return scan(
          workspace, sources, request.getScan().getIncludeIgnored(), server.team,
          [&](uint64_t files) { sendProgress(server.supervisor, files); }, reply.initReport());
    default:
      return survey(workspace, *sources.main, reply.initSurvey());
  }
}

std::string_view pathOf(ToWorker::Reader request) {
  std::string_view path;
  if (request.isAction()) path = ipc::view(request.getAction().getPath());
  if (request.isExamine()) path = ipc::view(request.getExamine());
  if (request.isPatch()) path = ipc::view(request.getPatch().getPath());
  return path.empty() ? "." : path.substr(0, policy::RelativePath::kMaxLength);
}

std::string refusalFrame(std::string_view path, const policy::Refusal& refusal) {
  ipc::Draft<ipc::FromWorker> reply;
  auto result = reply->initResult();
  result.setPath(ipc::bytes(path));
  writeRefusal(refusal, result.initRefusal());
  return reply.encode();
}

// Encoding counts as part of the call: it is the step most likely to run out of memory.
std::string replyFrame(const Server& server, ToWorker::Reader request) {
  try {
    ipc::Draft<ipc::FromWorker> reply;
    perform(server, request, *reply);
    return reply.encode();
  } catch (const ipc::ProtocolError&) {
    throw;
  } catch (const std::exception&) {
    return refusalFrame(pathOf(request), currentRefusal(pathOf(request)));
  }
}

}  // namespace

void Server::answer(ToWorker::Reader request) const {
  // By now, the call that it was meant for has been answered.
  if (request.isCancel()) return;
  if (!request.isAction() && !request.isSurvey() && !request.isExamine() && !request.isPatch() &&
      !request.isScan()) {
    throw ipc::ProtocolError("the supervisor sent a message out of turn");
  }
  supervisor.sendEncoded(replyFrame(*this, request));
}

}  // namespace fsworker
