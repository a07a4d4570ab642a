#include "supervisor/core/controls.h"

#include <fmt/core.h>

#include "ipc/bytes.h"
#include "policy/units.h"
#include "supervisor/core/session.h"

namespace supervisor {
namespace {

using ipc::bytes;
using ipc::ToSession;

uint64_t raised(uint64_t limit, int64_t wanted, std::string_view what, std::string_view shown) {
  if (wanted < 0) return limit;
  if (wanted == 0 || (limit != 0 && static_cast<uint64_t>(wanted) >= limit)) return wanted;
  if (limit == 0) throw std::invalid_argument(fmt::format("there is no {} limit to raise", what));
  throw std::invalid_argument(
      fmt::format("the {} limit is {}; give a higher one, or 0 for none", what, shown));
}

std::string countLimit(uint64_t limit, std::string_view noun) {
  return limit == 0 ? fmt::format("unlimited {}s", noun) : policy::formatCount(limit, noun);
}

}  // namespace

void reply(const Respond& respond, bool done, std::string_view text) {
  ipc::Draft<ipc::FromSession> message;
  message->initReply().setDone(done);
  message->getReply().setMessage(bytes(text));
  respond(message);
}

Controls::Controls(Session& session, Activity& activity)
    : session_(session), activity_(activity), statusTimer_(session.premises().loop) {}

void Controls::obey(ToSession::Reader request, const Respond& respond) {
  if (request.isAttach()) return welcome(respond);
  if (request.isStatus()) {
    ipc::Draft<ipc::FromSession> message;
    describe(message->initStatus());
    return respond(message);
  }
  try {
    if (session_.isOver()) throw std::invalid_argument("the session has ended");
    if (!activity_.takes(request, respond)) reply(respond, true, steer(request));
  } catch (const std::invalid_argument& error) {
    return reply(respond, false, error.what());
  }
  activity_.onObeyed(request);
}

std::string Controls::steer(ToSession::Reader request) {
  Lifecycle& lifecycle = session_.lifecycle();
  const std::string by = request.getFromPage() ? "by the buyer on the web page" : "by the buyer";
  switch (request.which()) {
    case ToSession::EXTEND:
      return extend(request.getExtend(), "extended " + by);
    case ToSession::PAUSE:
      lifecycle.pause(by);
      break;
    case ToSession::RESUME:
      lifecycle.resume("resumed " + by);
      break;
    case ToSession::ACCEPT:
      lifecycle.accept("accepted " + by);
      break;
    case ToSession::ABORT:
      lifecycle.abort(by);
      break;
    case ToSession::ALLOW:
    case ToSession::PUBLISH:
      throw std::invalid_argument("this session only serves tools, and has no network to widen");
    default:
      throw std::invalid_argument("this session has no such command");
  }
  return fmt::format("Session {} is {}", session_.folder().record().id, name(lifecycle.state()));
}

std::string Controls::extend(ToSession::Extension::Reader extension, std::string_view reason) {
  policy::Limits limits = session_.limits();
  limits.reads = raised(limits.reads, extension.getReads(), "read", std::to_string(limits.reads));
  limits.writes =
      raised(limits.writes, extension.getWrites(), "write", std::to_string(limits.writes));
  limits.duration =
      std::chrono::seconds(raised(limits.duration.count(), extension.getDurationSeconds(), "time",
                                  policy::formatDuration(limits.duration)));
  session_.extend(limits, reason);
  const std::string text = fmt::format(
      "The limits are now {}, {} and {}", countLimit(limits.reads, "read"),
      countLimit(limits.writes, "change"),
      limits.duration.count() == 0 ? "unlimited time" : policy::formatDuration(limits.duration));
  session_.audience().event(text);
  refresh();
  return text;
}

void Controls::welcome(const Respond& respond) {
  ipc::Draft<ipc::FromSession> status;
  describe(status->initStatus());
  const ipc::FromSession::Status::Reader facts = status->getStatus();
  ipc::Draft<ipc::FromSession> greeting;
  greeting->initLine().setText(
      bytes(fmt::format("Attached to session {} of {} ({})", ipc::view(facts.getId()),
                        ipc::view(facts.getProject()), ipc::view(facts.getMode()))));
  respond(greeting);
  respond(status);
  activity_.onConsoleCame(respond);
}

void Controls::refresh() {
  if (statusTimer_.running() || !session_.hasBegun() || !session_.audience().attended()) return;
  statusTimer_.start(std::chrono::milliseconds(50), [this] {
    ipc::Draft<ipc::FromSession> message;
    describe(message->initStatus());
    session_.audience().publish(message);
  });
}

void Controls::describe(ipc::FromSession::Status::Builder status) const {
  const policy::Counts& counts = session_.audit().counts();
  const std::vector<std::string>& walls = session_.premises().walls;
  status.setId(bytes(session_.folder().record().id));
  status.setProject(bytes(session_.folder().record().project));
  status.setStage(bytes(session_.folder().record().servedStage));
  status.setState(bytes(name(session_.lifecycle().state())));
  ipc::fill(status.initWalls(ipc::count(walls)), walls);
  status.setReads(counts.reads);
  status.setWrites(counts.writes);
  status.setBlocked(counts.blocked);
  status.setWrittenBytes(counts.writtenBytes);
  writeLimits(session_.limits(), status.initLimits());
  status.setDeadlineMs(session_.deadlineMs());
  activity_.describe(status);
}

}  // namespace supervisor
