// Each process that may start others has a line of its own to the launcher. What is started on the
// first line is a child of that line's holder, who is the launcher's parent, so the launcher can
// leave. What is started for a copy of that process is the launcher's own child, and is killed when
// the copy's line closes.

#include "supervisor/launcher/server.h"

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <list>

#include "supervisor/launcher/enclose.h"
#include "supervisor/launcher/favours.h"

namespace supervisor::launcher {
namespace {

struct Line {
  ipc::Fd socket;
  Scope scope = Scope::Everything;
  bool isFirst = false;
  /// Its holder is the session itself, and no companion.
  bool isMain = false;
};

struct Ward {
  Spawned process;
  ipc::Fd status;
  const Line* line;
};

// The one thing that a line of that scope may still start.
std::string_view roleWithin(Scope scope) {
  if (scope == Scope::Forwarders) return "forwarder";
  if (scope == Scope::Renewals) return "command";
  return scope == Scope::Clerks ? "jailbox" : "";
}

class Server {
 public:
  Server(ipc::Fd line, Standing standing, Words own, NoteKeeper keepNotes)
      : standing_(standing), bounds_{std::move(own)}, keepNotes_(keepNotes) {
    lines_.push_back({std::move(line), Scope::Everything, true, true});
  }

  void run() {
    while (isNeeded()) {
      std::vector<pollfd> watched;
      for (const Ward& ward : wards_) watched.push_back({ward.process.handle.get(), POLLIN});
      for (const Line& line : lines_) watched.push_back({line.socket.get(), POLLIN});
      ipc::check(TEMP_FAILURE_RETRY(poll(watched.data(), watched.size(), -1)), "poll");
      const int ready =
          std::ranges::find_if(watched, [](const pollfd& it) { return it.revents != 0; })->fd;
      wards_.remove_if(
          [&](const Ward& it) { return it.process.handle.get() == ready && reap(it); });
      const auto line = std::ranges::find(lines_, ready, [](auto& it) { return it.socket.get(); });
      if (line != lines_.end() && !hear(*line)) drop(line);
    }
  }

 private:
  bool isNeeded() const {
    return !wards_.empty() ||
           std::ranges::any_of(lines_, [](const Line& it) { return it.scope != Scope::Nothing; });
  }

  static bool reap(const Ward& ward) {
    siginfo_t end{};
    waitid(P_PID, ward.process.id, &end, WEXITED);
    const int status = end.si_code == CLD_EXITED ? end.si_status : 128 + end.si_status;
    // Nobody may be left to read it.
    [[maybe_unused]] const ssize_t written = write(ward.status.get(), &status, sizeof status);
    return true;
  }

  void drop(std::list<Line>::iterator line) {
    for (Ward& ward : wards_) {
      if (ward.line != &*line) continue;
      ward.line = nullptr;
      for (const pid_t target : {-ward.process.id, ward.process.id}) kill(target, SIGKILL);
    }
    lines_.erase(line);
  }

  // False once the line is closed.
  bool hear(Line& line) try {
    std::optional<Message> request = Message::receive(line.socket.get());
    if (!request || line.scope == Scope::Nothing) return false;
    Message reply = answerOrRefuse(line, *request);
    // The asker may wait for its descriptors to close.
    request.reset();
    reply.send(line.socket.get());
    return true;
  } catch (const std::system_error&) {
    return false;
  }

  Message answerOrRefuse(Line& line, Message& given) try {
    const auto request = given.take<Request>();
    if (request == Request::Start) return start(line, given);
    if (request == Request::Branch) return branch(line, given);
    if (request == Request::Narrow) return narrow(line, given.take<Scope>());
    requireAllowed(line.scope == Scope::Everything ||
                       (line.scope == Scope::Forwarders && request == Request::Listen),
                   "that request now");
    if (request == Request::Charter) return adopt(given.take<Charter>());
    return doFavour(request, given, bounds_);
  } catch (const std::exception& error) {
    return Message::of(std::string(error.what()));
  }

  Message adopt(Charter charter) {
    requireAllowed(standing_ != Standing::Looks, "a charter now");
    if (standing_ == Standing::Lands) charter = {.landing = std::move(charter.landing)};
    standing_ = Standing::Looks;
    bounds_.adopt(std::move(charter));
    return Message::of(std::string());
  }

  Message start(const Line& line, Message& given) {
    // From here on, the asker hears what its helpers have read.
    standing_ = Standing::Looks;
    auto order = given.take<Order>();
    requireAllowed(line.scope == Scope::Everything || order.role == roleWithin(line.scope),
                   "to start " + order.role + " now");
    std::vector<ipc::Fd> received;
    for (std::vector<int>* numbers : order.allDescriptors()) {
      // Our own standard input is /dev/null.
      for (int& fd : *numbers)
        fd = fd < 0 ? 0 : received.emplace_back(given.takeDescriptor()).get();
    }
    const Role* role = findRole(order.role);
    const ErrandOrder errand{order, bounds_, line.scope, keepNotes_};
    const Launch launch = role != nullptr ? enclose(*role, order, bounds_) : planErrand(errand);
    // The program would get less of such a word than was checked.
    for (const std::string& word : launch.words) {
      requireAllowed(word.find('\0') == word.npos, "a word with a NUL");
    }

    auto [status, writing] = line.isFirst ? std::pair<ipc::Fd, ipc::Fd>() : ipc::makePipe();
    Spawned process = spawn(order, launch, line.isFirst);
    Message reply =
        Message::of(std::string(), process.id, order.isVerbose ? launch.words : Words());
    if (line.isFirst) return std::move(reply.attach(std::move(process.handle)));
    reply.attach(process.handle.get()).attach(std::move(status));
    wards_.push_back({std::move(process), std::move(writing), &line});
    return reply;
  }

  Message branch(Line& line, Message& given) {
    standing_ = Standing::Looks;
    const auto scope = given.take<Scope>();
    requireAllowed(line.scope == Scope::Everything || scope == line.scope, "a wider line");
    auto [ours, theirs] = ipc::makeSocketPair();
    const bool takesOver = given.take<bool>();
    // In front, so that the end of a copy is noticed before what its original asks next.
    lines_.push_front({std::move(ours), scope, false, takesOver && line.isMain});
    if (takesOver) line.scope = Scope::Nothing;
    return std::move(Message::of(std::string()).attach(std::move(theirs)));
  }

  Message narrow(Line& line, Scope scope) {
    requireAllowed(line.scope == Scope::Everything || scope == Scope::Nothing, "a wider line");
    line.scope = scope;
    // The start is over, and the terminal is the session's.
    if (line.isMain && scope == Scope::Nothing) setsid();
    return Message::of(std::string(), !isNeeded());
  }

  Standing standing_;
  Bounds bounds_;
  NoteKeeper keepNotes_;
  std::list<Line> lines_;
  std::list<Ward> wards_;
};

}  // namespace

void serve(ipc::Fd line, Standing standing, Words own, NoteKeeper keepNotes) {
  Server(std::move(line), standing, std::move(own), keepNotes).run();
}

}  // namespace supervisor::launcher
