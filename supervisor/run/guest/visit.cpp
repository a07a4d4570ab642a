#include "supervisor/run/guest/visit.h"

#include <fmt/format.h>

#include <cstdio>
#include <sstream>

#include "ipc/bytes.h"
#include "ipc/link.h"
#include "policy/confine/profiles.h"
#include "policy/text.h"
#include "supervisor/helpers/launcher.h"
#include "supervisor/helpers/signals.h"
#include "supervisor/record/paths.h"
#include "supervisor/run/guest/own_streams.h"

namespace supervisor {
namespace {

// Not fmt::print, which throws once the terminal has hung up.
void tellVisitor(const std::string& lines) {
  std::istringstream text(lines);
  for (std::string line; std::getline(text, line);) {
    std::fputs((policy::escapeForTerminal(line) + '\n').c_str(), stderr);
  }
}

/// One connection to a run, in which the session speaks for jailbox-init.
class Visit {
 public:
  /// Ctrl-\ and the signals that ask us to stop end a visit that `leaves`; else they go inside.
  Visit(const LiveSession& run, ipc::Draft<ipc::ToSession>& request, bool leaves)
      : id_(run.stored.record.id),
        leaves_(leaves),
        link_(loop_, takeOver(run.stored, request), ipc::kMaxFlowFrame,
              {.onFrame = [this](const ipc::Frame& it) { receive(it.as<ipc::FromInit>()); },
               .onClosed = [this](std::string_view) { loseRun(); }}),
        signals_(loop_),
        streams_(loop_, run.status().getClipboard(),
                 leaves ? ipc::Callback([this] { leave(); }) : nullptr) {
    signals_.handle([this](int number) { signal(number); });
    confineForGood(policy::terminalClientProfile());
  }

  OwnStreams& streams() { return streams_; }
  bool hasSeenExit() const { return hasSeenExit_; }

  void send(const std::function<void(ipc::ToInit::Builder)>& fill) {
    ipc::Draft<ipc::ToInit> message;
    fill(*message);
    link_.send(message);
  }

  void connect() {
    isConnected_ = true;
    streams_.connect([this](const auto& fill) { send(fill); }, [this] { endIfShown(); });
  }

  int run() {
    loop_.run();
    streams_.disconnect();
    tellVisitor(farewell_);
    return status_.value();
  }

 private:
  void receive(ipc::FromInit::Reader message) {
    if (message.isFailed()) throw std::runtime_error(ipc::copy(message.getFailed()));
    if (message.isReady()) {
      send([](auto it) { it.setStart(); });
      connect();
    } else if (message.isFarewell()) {
      farewell_ = "\n" + ipc::copy(message.getFarewell());
    } else if (message.isExited()) {
      status_ = message.getExited();
      hasSeenExit_ = true;
      endIfShown();
    } else {
      streams_.receive(message);
    }
  }

  void endIfShown() {
    if (status_ && streams_.hasEnded()) loop_.stop();
  }

  void end(int status, std::string farewell) {
    status_ = status;
    farewell_ = std::move(farewell);
    // A key can be read before the loop runs.
    loop_.post([this] { loop_.stop(); });
  }

  void leave() {
    // The run no longer goes on, and its last words still hold.
    if (hasSeenExit_) return loop_.stop();
    end(kSuccess, fmt::format("\nSession {} goes on; jailbox attach brings it back.", id_));
  }

  void signal(int number) {
    if (leaves_) return leave();
    if (status_ || !isConnected_) return end(128 + number, "");
    send([&](auto it) { it.setSignal(static_cast<uint8_t>(number)); });
  }

  void loseRun() {
    // All has come, and only waits to be written.
    if (leaves_ && !farewell_.empty()) {
      status_ = status_.value_or(kSuccess);
      return endIfShown();
    }
    end(kAborted, fmt::format("{}Session {} has ended or let go; see jailbox sessions.",
                              leaves_ ? "\n" : "", id_));
  }

  const std::string id_;
  const bool leaves_;
  ipc::Loop loop_;
  ipc::Link link_;
  StopSignals signals_;
  OwnStreams streams_;
  bool isConnected_ = false;
  bool hasSeenExit_ = false;
  std::optional<int> status_;
  std::string farewell_;
};

std::vector<std::string> terminalVariables() {
  std::vector<std::string> variables;
  for (const char* name : {"TERM", "COLORTERM"}) {
    if (const char* value = getenv(name)) variables.push_back(fmt::format("{}={}", name, value));
  }
  return variables;
}

}  // namespace

int execIn(const LiveSession& run, const std::vector<std::string>& command) {
  const Path project = run.stored.record.project;
  const Path here = std::filesystem::current_path();
  ipc::Draft<ipc::ToSession> request;
  request->setExec();
  Visit visit(run, request, /*leaves=*/false);
  visit.send([&](ipc::ToInit::Builder message) {
    auto setup = message.initSetup();
    const std::vector<std::string> variables = terminalVariables();
    ipc::fill(setup.initCommand(ipc::count(command)), command);
    ipc::fill(setup.initEnvironment(ipc::count(variables)), variables);
    setup.setFolder(ipc::bytes((isWithin(here, project) ? here : project).native()));
    visit.streams().describe(setup);
  });
  return visit.run();
}

int takeTerminalOf(const LiveSession& run, const std::function<void()>& onEnded) {
  ipc::Draft<ipc::ToSession> request;
  request->setTakeTerminal();
  Visit visit(run, request, /*leaves=*/true);
  tellVisitor(
      fmt::format(R"(Attached to session {}. Ctrl-\ leaves it running.)", run.stored.record.id));
  visit.connect();
  visit.streams().resize();
  const int status = visit.run();
  if (visit.hasSeenExit()) onEnded();
  return status;
}

}  // namespace supervisor
