#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <list>
#include <thread>

#include "ipc/bytes.h"
#include "ipc/link.h"
#include "policy/budget.h"
#include "policy/confine/profiles.h"
#include "supervisor/buyer/client.h"
#include "supervisor/buyer/console/console.h"
#include "supervisor/commands/commands.h"
#include "supervisor/helpers/launcher.h"
#include "supervisor/helpers/signals.h"
#include "supervisor/run/companion.h"
#include "supervisor/run/guest/own_streams.h"
#include "supervisor/run/guest/visit.h"
#include "supervisor/run/last_screen.h"

namespace supervisor {
namespace {

bool leftScreen(const ipc::StoredSession& session) {
  return !session.live && hasLastScreen(session.folder);
}

// A project's own next session is worth waiting for, even while another project has a live one.
ipc::StoredSession awaitSession(const Arguments& arguments, bool takesScreen) {
  if (arguments.has("session")) return meantSession(arguments);
  for (bool said = false;; said = true) {
    const std::vector<ipc::StoredSession> all = ipc::listSessions();
    const std::vector<ipc::StoredSession> here = ipc::aroundHere(all);
    if (takesScreen && std::ranges::none_of(here, &ipc::StoredSession::live)) {
      if (const auto it = std::ranges::find_if(here, leftScreen); it != here.end()) return *it;
    }
    if (std::ranges::any_of(all, &ipc::StoredSession::live)) {
      if (ipc::StoredSession meant = meantSession(arguments); tryToReach(meant)) return meant;
    }
    if (!said) fmt::print(stderr, "Waiting for a session; an MCP one begins at its first call.\n");
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
  }
}

int openConsole(ipc::Fd socket) {
  ipc::Loop loop;
  StopSignals signals(loop);
  signals.handle([&](int) { loop.stop(); });
  tzset();  // The feed shows local time, and the zone's file is about to be out of reach.
  confineForGood(policy::controlClientProfile());
  Console console(loop, STDOUT_FILENO);
  ExitStatus status = kSuccess;
  // What was piped in is answered before we leave.
  size_t repliesOwed = 0;
  bool statusOwed = true;
  bool inputEnded = false;
  const auto leaveIfDone = [&] {
    if (inputEnded && repliesOwed == 0 && !statusOwed) loop.stop();
  };
  const auto show = [&](const ipc::Frame& frame) {
    const auto message = frame.as<ipc::FromSession>();
    console.show(message);
    repliesOwed -= message.isReply() ? 1 : 0;
    statusOwed &= !message.isStatus();
    if (!message.isEnded()) return leaveIfDone();
    status = message.getEnded() ? kSuccess : kAborted;
    loop.stop();
  };
  const auto lose = [&](std::string_view) {
    console.flush();
    throw std::runtime_error("the connection to the session was lost; see jailbox status");
  };
  ipc::Link session(loop, std::move(socket), ipc::largeFrame(policy::kFileSizeCeiling),
                    {.onFrame = show, .onClosed = lose});
  ipc::Draft<ipc::ToSession> request;
  request->setAttach();
  session.send(request);
  const auto send = [&](ipc::Draft<ipc::ToSession>& typed) {
    statusOwed |= typed->isStatus();
    repliesOwed += typed->isStatus() ? 0 : 1;
    session.send(typed);
  };
  console.listen(send, [&] {
    inputEnded = true;
    leaveIfDone();
  });
  loop.run();
  console.flush();
  return status;
}

// The run's own companions have no terminal to ask at.
int viewAndAsk(const LiveSession& run) {
  const ipc::SessionRecord& record = run.stored.record;
  const bool isReadOnly = ipc::view(run.status().getMode()) == "read-only";
  std::vector<StageFolder> stages = StageFolder::all();
  std::erase_if(stages, [&](const StageFolder& stage) {
    return stage.lastRun() != record.id || (isReadOnly && stage.project() == record.project);
  });
  Charter charter;
  for (const StageFolder& stage : stages) charter.landing.push_back(stage.project());
  presentCharter(charter);
  std::list<Companion> companions;
  for (const StageFolder& stage : stages) companions.emplace_back(stage, Companion::Duty::StandsIn);
  return takeTerminalOf(run, [&] { std::ranges::for_each(companions, &Companion::report); });
}

int attach(const Arguments& arguments) {
  const bool takesScreen = !arguments.has("console") && OwnStreams::areOneTerminal();
  const ipc::StoredSession session = awaitSession(arguments, takesScreen);
  if (takesScreen && leftScreen(session)) return showLastScreen(session.folder);
  if (takesScreen && session.record.transport == "run") {
    const LiveSession run = callSession(session);
    if (run.status().getTerminal() != ipc::FromSession::Terminal::OWN) return viewAndAsk(run);
  }
  return openConsole(reach(session));
}

}  // namespace

Command attachCommand() {
  return {"attach",
          "",
          "Answer a session's prompts, or take a detached run's terminal",
          {{"console", "", "Open the console, even of a detached run"}, kSessionOption},
          attach};
}

}  // namespace supervisor
