#include "supervisor/buyer/client.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/socket.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>

#include "ipc/bytes.h"
#include "ipc/channel.h"
#include "policy/confine/profiles.h"
#include "policy/text.h"
#include "supervisor/buyer/socket.h"
#include "supervisor/helpers/launcher.h"
#include "supervisor/launcher/page_variable.h"
#include "supervisor/record/files.h"
#include "supervisor/record/stored.h"
#include "supervisor/settings/diagnostics.h"

namespace supervisor {
namespace {

using namespace std::chrono_literals;

// Empty if the session ends first.
std::optional<ipc::Frame> ask(ipc::Channel& session, ipc::Draft<ipc::ToSession>& request) try {
  session.send(request);
  return session.receive();
} catch (const std::system_error& error) {
  if (error.code() == std::errc::broken_pipe || error.code() == std::errc::connection_reset) {
    return std::nullopt;
  }
  throw;
}

std::optional<ipc::Frame> statusOf(const ipc::StoredSession& stored) try {
  ipc::Fd socket = tryToReach(stored);
  if (!socket) return std::nullopt;
  ipc::Channel session(std::move(socket), ipc::kSmallFrame);
  session.setTimeout(5s);
  ipc::Draft<ipc::ToSession> request;
  request->setStatus();
  return ask(session, request);
} catch (const std::runtime_error& error) {
  // One that is stopped, as by Ctrl-Z, must not hide the others.
  showWarning(fmt::format("session {} is live but does not answer, as after Ctrl-Z: {}",
                          stored.record.id, error.what()));
  return std::nullopt;
}

// What the session says that it has done.
std::string demand(ipc::Channel& session, ipc::Draft<ipc::ToSession>& request) {
  const std::optional<ipc::Frame> frame = ask(session, request);
  if (!frame) throw std::runtime_error("the session ended before it answered; see jailbox log");
  const auto reply = frame->as<ipc::FromSession>().getReply();
  if (!reply.getDone()) throw std::runtime_error(ipc::copy(reply.getMessage()));
  return ipc::copy(reply.getMessage());
}

// A session that Ctrl-Z has stopped hears nothing, while an agent may be running on.
void continuePeer(int socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  // The number is 0 for a process in another PID namespace.
  if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.pid > 0) {
    kill(peer.pid, SIGCONT);
  }
}

}  // namespace

bool actsForPage() {
  return getenv(launcher::kPageVariable) != nullptr;
}

ipc::StoredSession meantSession(const Arguments& arguments) {
  // An unset shell variable must not quietly come to mean the default session.
  if (arguments.has("session") && arguments.value("session").empty()) {
    throw UsageError("--session is empty");
  }
  return ipc::chooseSession(arguments.value("session"));
}

ipc::StoredSession sessionWithChanges(const Arguments& arguments) {
  if (arguments.has("session")) return meantSession(arguments);
  ipc::StoredSession session = ipc::chooseSession("", hasChanged);
  const auto isLater = [&](const ipc::StoredSession& other) {
    return other.record.project == session.record.project && other.record.undoes.empty() &&
           other.record.startedMs > session.record.startedMs;
  };
  if (std::ranges::any_of(ipc::listSessions(), isLater)) {
    fmt::print(stderr, "This is session {}, and not the project's newest.\n",
               policy::escapeForTerminal(session.record.id));
  }
  return session;
}

ipc::Fd tryToReach(const ipc::StoredSession& session) {
  if (!session.live || !session.record.stage.empty()) return {};
  return connectToSession(openIn(AT_FDCWD, session.folder.native(), O_PATH | O_DIRECTORY).get());
}

ipc::Fd reach(const ipc::StoredSession& session) {
  if (ipc::Fd socket = tryToReach(session)) return socket;
  const ipc::SessionRecord& record = session.record;
  if (record.ended()) {
    throw std::runtime_error(fmt::format("session {} has ended ({})", record.id, record.state));
  }
  throw std::runtime_error(fmt::format(
      "session {} is not running: it died without ending{}", record.id,
      record.transport == "relay" ? "; start jailbox with --resume to go on with it" : ""));
}

RollCall callSessions(const Arguments& arguments) {
  RollCall call;
  for (ipc::StoredSession& stored :
       arguments.has("session") ? std::vector{meantSession(arguments)} : ipc::listSessions()) {
    if (auto status = statusOf(stored)) {
      call.answered.push_back({std::move(stored), std::move(*status)});
    } else if (stored.live) {
      call.someAreSilent = true;
    }
  }
  return call;
}

LiveSession callSession(const ipc::StoredSession& session) {
  if (auto status = statusOf(session)) return {session, std::move(*status)};
  reach(session);
  throw std::runtime_error(fmt::format("session {} gives no answer", session.record.id));
}

ipc::Fd takeOver(const ipc::StoredSession& stored, ipc::Draft<ipc::ToSession>& request) {
  ipc::Channel session(reach(stored), ipc::kSmallFrame);
  session.setTimeout(90s);
  demand(session, request);
  return std::move(session).release();
}

ExitStatus order(const ipc::StoredSession& stored, ipc::Draft<ipc::ToSession>& request) {
  ipc::Channel session(reach(stored), ipc::kSmallFrame);
  session.setTimeout(90s);
  request->setFromPage(actsForPage());
  if (request->isAbort()) continuePeer(session.fd());
  confineForGood(policy::controlClientProfile());
  const std::string done = demand(session, request);
  if (request->isAccept() || request->isAbort()) session.receive();
  fmt::print("{}\n", policy::escapeForTerminal(done));
  return kSuccess;
}

}  // namespace supervisor
