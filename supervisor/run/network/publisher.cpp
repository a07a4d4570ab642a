#include "supervisor/run/network/publisher.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <list>
#include <vector>

#include "policy/confine/bwrap.h"
#include "supervisor/helpers/launcher.h"
#include "supervisor/run/network/aside.h"
#include "supervisor/run/network/ports.h"

namespace supervisor {
namespace {

constexpr int kOrders = STDERR_FILENO + 1;
constexpr int kNamespaces = kOrders + 1;
constexpr size_t kMaxPublisherAnswer = 4096;
constexpr int kMillisecondsToLeave = 2000;

/// The first byte of an answer. The rest says why.
enum Verdict : char { kPublished = 'p', kNotPublished = 'n', kForwarderDied = 'd' };

void sendVerdict(Verdict verdict, std::string_view why = {}) {
  const std::string datagram = (char{verdict} + std::string(why)).substr(0, kMaxPublisherAnswer);
  send(kOrders, datagram.data(), datagram.size(), MSG_NOSIGNAL);
}

// It shares only the network with the agent, which can neither see nor signal it.
Child startInside(const Project& project, const std::set<uint16_t>& ports, bool forVm) {
  const Handover hostListeners;
  Child::Launch launch = forwarderLaunch(project, hostListeners);
  std::vector<std::string> steps;
  addListenStep(steps, hostListeners.from(launch.sandbox), ports);
  steps.insert(steps.end(), {"join", std::to_string(launch.sandbox.pass(kNamespaces))});
  if (forVm) addListenStep(steps, std::to_string(launch.sandbox.pass(kNamespaces)), ports);
  launch.sandbox.networkSteps = std::move(steps);
  return Child(std::move(launch));
}

class Publishing {
 public:
  Publishing(const Project& project, bool forVm) : project_(project), forVm_(forVm) {}

  void run() {
    awaitOrder();
    loop_.run();
    for (BrokerClient& forwarder : forwarders_) forwarder.hangUp();
  }

 private:
  void awaitOrder() {
    orders_.onceReadable([this] {
      std::vector<uint16_t> ports(UINT16_MAX);
      const ssize_t size = recv(kOrders, ports.data(), ports.size() * 2, MSG_DONTWAIT);
      if (size == 0 || (size < 0 && errno != EAGAIN)) return loop_.stop();
      if (size > 0) publish({ports.begin(), ports.begin() + size / 2});
      awaitOrder();
    });
  }

  void publish(const std::set<uint16_t>& ports) try {
    // The buyer then hears of a port that cannot be had, and not of a helper that has failed.
    for (const uint16_t port : ports) listenOnHost(port);
    std::list<BrokerClient> fresh;
    BrokerClient& forwarder = fresh.emplace_back(startInside(project_, ports, forVm_));
    forwarder.wallsIn(forwarder.awaitFirst(Turn::BrokerStarting));
    forwarder.expectSilence(loop_);
    forwarders_.splice(forwarders_.end(), fresh);
    sendVerdict(kPublished);
  } catch (const std::runtime_error& error) {
    sendVerdict(kNotPublished, error.what());
  }

  const Project& project_;
  bool forVm_;
  ipc::Loop loop_;
  ipc::Watch orders_{loop_, kOrders};
  std::list<BrokerClient> forwarders_;
};

// NOLINTNEXTLINE(bugprone-exception-escape): the copy must die rather than unwind into its caller.
[[noreturn]] void servePublishing(const Project& project, int orders, int namespaces,
                                  bool forVm) noexcept {
  try {
    standAside({orders, namespaces});
    Publishing(project, forVm).run();
    _exit(EXIT_SUCCESS);
  } catch (const std::exception& error) {
    sendVerdict(kForwarderDied, error.what());
    _exit(EXIT_FAILURE);
  }
}

}  // namespace

Publisher::Publisher(const Project& project, int namespaces, bool forVm) {
  ipc::Fd theirs;
  std::tie(socket_, theirs) = makePacketPair();
  const pid_t copy = forkWithLine(launcher::Scope::Forwarders);
  if (copy == 0) servePublishing(project, theirs.get(), namespaces, forVm);
  process_ = ipc::Fd(static_cast<int>(ipc::check(syscall(SYS_pidfd_open, copy, 0), "pidfd_open")));
}

Publisher::~Publisher() {
  hangUp();
  pollfd exited{.fd = process_.get(), .events = POLLIN};
  if (poll(&exited, 1, kMillisecondsToLeave) <= 0) {
    syscall(SYS_pidfd_send_signal, process_.get(), SIGKILL, nullptr, 0);
  }
  siginfo_t end{};
  waitid(P_PIDFD, process_.get(), &end, WEXITED);
}

void Publisher::ask(const std::set<uint16_t>& ports) {
  std::vector<uint16_t> numbers(ports.begin(), ports.end());
  iovec part{numbers.data(), numbers.size() * sizeof(uint16_t)};
  const msghdr message{.msg_iov = &part, .msg_iovlen = 1};
  // If it has gone, takeAnswer() shows that.
  sendmsg(fd(), &message, MSG_NOSIGNAL);
}

bool Publisher::hasAnswer() const {
  pollfd readable{.fd = fd(), .events = POLLIN};
  return poll(&readable, 1, 0) > 0;
}

std::string Publisher::takeAnswer() {
  std::string answer(kMaxPublisherAnswer, '\0');
  const ssize_t size = TEMP_FAILURE_RETRY(read(fd(), answer.data(), answer.size()));
  if (size <= 0) throw std::runtime_error("the process that publishes ports has died");
  const std::string why = answer.substr(1, size - 1);
  if (answer[0] == kForwarderDied) throw std::runtime_error(why);
  return why;
}

}  // namespace supervisor
