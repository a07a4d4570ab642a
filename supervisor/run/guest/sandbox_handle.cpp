#include "supervisor/run/guest/sandbox_handle.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <fstream>

namespace supervisor {
namespace {

constexpr int kMillisecondsToDie = 10'000;

void nameSenders(int socket, int on) {
  ipc::check(setsockopt(socket, SOL_SOCKET, SO_PASSCRED, &on, sizeof on), "setsockopt");
}

// 0 if it is gone.
pid_t parentOf(pid_t process) {
  std::ifstream status(fmt::format("/proc/{}/status", process));
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with("PPid:")) return std::stoi(line.substr(line.find(':') + 1));
  }
  return 0;
}

// The child of our bwrap. It is the speaker itself, unless gVisor lies between.
pid_t firstProcessAbove(pid_t speaker, pid_t bwrap) {
  for (pid_t it = speaker; it > 1; it = parentOf(it)) {
    if (parentOf(it) == bwrap) return it;
  }
  return speaker;
}

}  // namespace

SandboxHandle::SandboxHandle(Child& child)
    : channel_(child.channel().fd()), bwrap_(child.processId()) {
  nameSenders(channel_, 1);
}

void SandboxHandle::grasp() {
  char byte = 0;
  iovec part{&byte, 1};
  alignas(cmsghdr) char control[CMSG_SPACE(sizeof(ucred))] = {};
  msghdr message{
      .msg_iov = &part, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
  if (TEMP_FAILURE_RETRY(recvmsg(channel_, &message, MSG_PEEK)) <= 0) return;
  nameSenders(channel_, 0);
  const cmsghdr* header = CMSG_FIRSTHDR(&message);
  if (header == nullptr || header->cmsg_type != SCM_CREDENTIALS) return;
  ucred sender{};
  std::memcpy(&sender, CMSG_DATA(header), sizeof sender);
  firstId_ = firstProcessAbove(sender.pid, bwrap_);
  first_ = ipc::Fd(static_cast<int>(syscall(SYS_pidfd_open, firstId_, 0)));
}

bool SandboxHandle::killAll() {
  if (!first_) return true;
  syscall(SYS_pidfd_send_signal, first_.get(), SIGKILL, nullptr, 0);
  pollfd gone{.fd = first_.get(), .events = POLLIN};
  const bool ended = poll(&gone, 1, kMillisecondsToDie) > 0;
  first_ = ipc::Fd();
  return ended;
}

}  // namespace supervisor
