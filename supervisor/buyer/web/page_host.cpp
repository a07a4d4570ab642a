#include "supervisor/buyer/web/page_host.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <set>

#include "ipc/handover.h"
#include "ipc/session_record.h"
#include "ipc/web.capnp.h"
#include "supervisor/buyer/web/admission.h"
#include "supervisor/buyer/web/browser.h"
#include "supervisor/buyer/web/clerks.h"
#include "supervisor/helpers/client.h"
#include "supervisor/helpers/launcher.h"
#include "supervisor/helpers/signals.h"
#include "supervisor/record/paths.h"
#include "supervisor/record/stage_folder.h"
#include "supervisor/record/web_ports.h"

namespace supervisor::web {
namespace {

constexpr size_t kMaxClerks = 200;

// A command takes no program from its project, and the page has them all.
std::vector<std::string> allProjects() {
  std::set<std::string> projects;
  for (const auto& session : ipc::listSessions()) projects.insert(session.record.project);
  for (const StageFolder& stage : StageFolder::all()) projects.insert(stage.project());
  return {projects.begin(), projects.end()};
}

// Its sandbox has no network, so it is handed its listeners.
Child launchHelper(uint16_t port, const std::vector<std::string>& projects) {
  const Project none{.root = "/nonexistent", .spellings = {projects}};
  const auto [sending, receiving] = ipc::makeSocketPair();
  for (const ipc::Fd& listener : listenOnHost(port)) ipc::handOver(sending, listener);
  Child::Launch launch{"web", {none}};
  launch.sandbox.pass(receiving.get());
  return Child(std::move(launch));
}

class PageHost {
 public:
  explicit PageHost(const PageOptions& options)
      : json_(options.json), helper_(launchHelper(options.port, projects_)) {
    const ipc::Frame first = helper_.awaitFirst(Turn::WebStarting);
    helper_.wallsIn(first);
    port_ = first.as<ipc::FromWeb>().getPort();
    claim_ = claimWebPort(port_);
    // A name of its own, so that nothing that a browser keeps for an earlier server applies.
    host_ =
        fmt::format("{}.localhost{}", randomHex(8), port_ == 80 ? "" : fmt::format(":{}", port_));
    ipc::Draft<ipc::ToWeb> message;
    message->initSetup().setHost(ipc::bytes(host_));
    message->getSetup().setKey(ipc::bytes(randomHex(32)));
    helper_.send(message);
  }

  void run() {
    greet();
    narrowLine(launcher::Scope::Clerks);
    pollfd inputs[] = {{.fd = signals_.get(), .events = POLLIN},
                       {.fd = helper_.child().channel().fd(), .events = POLLIN},
                       {.fd = STDIN_FILENO, .events = POLLIN}};
    for (bool hasInput = true;;) {
      // What is typed at a job in the background is the shell's, and `fg` need send no signal.
      const pid_t foreground = tcgetpgrp(STDIN_FILENO);
      const bool isBehind = foreground > 0 && foreground != getpgrp();
      inputs[2].fd = hasInput && !isBehind ? STDIN_FILENO : -1;
      ipc::check(TEMP_FAILURE_RETRY(poll(inputs, std::size(inputs), isBehind ? 500 : -1)), "poll");
      if (inputs[0].revents != 0 && !outlivesSignal()) return;
      if (inputs[1].revents != 0) obey(helper_.receive(Turn::WebServing).as<ipc::FromWeb>());
      if (inputs[2].revents != 0) hasInput = readKeys();
    }
  }

 private:
  std::string newLink() { return fmt::format("http://{}/#{}", host_, admission_.issueToken()); }

  static void print(std::string_view text) { ipc::writeAll(STDOUT_FILENO, text, "cannot print"); }

  void printLink(const std::string& link) const {
    print(json_ ? fmt::format("{{\"url\":\"{}\"}}\n", link) : fmt::format("  {}\n", link));
  }

  void greet() {
    if (json_) return printLink(newLink());
    const std::string link = newLink();
    const std::optional<pid_t> browser = openBrowser(link, projects_);
    if (browser) children_.insert(*browser);
    print(browser ? "Opening this in your browser:\n" : "Open this in a browser:\n");
    printLink(link);
    print("The link works once. Press Enter for another, or Ctrl-C to stop.\n");
  }

  // False once there is no more input.
  bool readKeys() {
    char keys[256];
    const ssize_t count = read(STDIN_FILENO, keys, sizeof keys);
    if (count > 0 && keys[count - 1] == '\n') printLink(newLink());
    return count > 0 || (count < 0 && errno == EIO && isatty(STDIN_FILENO) != 0);
  }

  bool outlivesSignal() {
    signalfd_siginfo info{};
    if (read(signals_.get(), &info, sizeof info) > 0 && info.ssi_signo != SIGCHLD) return false;
    std::erase_if(children_, [](pid_t child) { return waitpid(child, nullptr, WNOHANG) != 0; });
    return true;
  }

  void obey(ipc::FromWeb::Reader request) {
    ipc::Draft<ipc::ToWeb> reply;
    ipc::Fd line;
    try {
      if (request.isSignIn()) {
        const auto signIn = request.getSignIn();
        admission_.admit(ipc::view(signIn.getToken()), signIn.getPeerPort(), port_);
        hasAdmitted_ = true;
      } else {
        line = call(request.getCall());
      }
      reply->setGranted();
    } catch (const std::exception& error) {
      reply->setRefused(ipc::bytes(error.what()));
    }
    helper_.send(reply, line.get());
  }

  ipc::Fd call(ipc::FromWeb::Call::Reader call) {
    if (!hasAdmitted_) throw std::invalid_argument("nobody has signed in");
    if (children_.size() >= kMaxClerks) throw std::runtime_error("too many tabs are open");
    auto [ours, theirs] = ipc::makeSocketPair();
    children_.insert(
        startClerk(ipc::view(call.getClerk()), ipc::copy(call.getSubject()), theirs, projects_));
    return std::move(ours);
  }

  const bool json_;
  const std::vector<std::string> projects_ = allProjects();
  const ipc::Fd signals_ = divertSignals({SIGINT, SIGTERM, SIGCHLD});
  Client<ipc::ToWeb, ipc::FromWeb> helper_;
  uint16_t port_ = 0;
  ipc::Fd claim_;
  std::string host_;
  Admission admission_;
  bool hasAdmitted_ = false;
  std::set<pid_t> children_;
};

}  // namespace

void hostPage(const PageOptions& options) {
  // Reading the terminal from the background then fails, instead of freezing the page.
  signal(SIGTTIN, SIG_IGN);
  presentCharter({.ownArguments = {std::string(kClerkWord)}, .servesPage = true});
  PageHost(options).run();
}

}  // namespace supervisor::web
