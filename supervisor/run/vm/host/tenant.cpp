#include "supervisor/run/vm/host/tenant.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "ipc/bytes.h"
#include "ipc/exec.h"
#include "ipc/frame.h"
#include "ipc/guest.capnp.h"
#include "policy/confine/evidence.h"

namespace vm {
namespace {

constexpr size_t kMaxTenantLine = 500;

[[noreturn]] void becomeTenant(const std::vector<std::string>& words, std::vector<int> descriptors,
                               int output) {
  descriptors.insert(descriptors.begin(), STDERR_FILENO + 1, Tenant::kOutput);
  std::ranges::replace(descriptors, Tenant::kOutput, output);
  const char* program = words.front().c_str();
  if (ipc::placeDescriptors(std::move(descriptors)) == 0)
    execvp(program, ipc::pointersTo(words).data());
  std::perror(program);
  _exit(EXIT_FAILURE);
}

}  // namespace

Tenant::Tenant(const std::vector<std::string>& words, const std::vector<int>& descriptors) {
  auto [ours, theirs] = ipc::makeSocketPair();
  id_ = ipc::check(fork(), "cannot start a process");
  if (id_ == 0) becomeTenant(words, descriptors, theirs.get());
  output_ = std::move(ours);
}

bool Tenant::readLines(const std::function<void(std::string_view)>& onLine) {
  char chunk[4096];
  const ssize_t size = read(output(), chunk, sizeof chunk);
  for (const char c : size > 0 ? std::string_view(chunk, size) : "\n") {
    if (c != '\n' && c != '\r') {
      if (line_.size() < kMaxTenantLine) line_ += c;
    } else if (!line_.empty()) {
      onLine(std::exchange(line_, {}));
    }
  }
  return size > 0;
}

int Tenant::awaitStatus() const {
  siginfo_t end{};
  ipc::check(waitid(P_PID, id_, &end, WEXITED), "waitid");
  return end.si_code == CLD_EXITED ? end.si_status : 128 + end.si_status;
}

void proveOwnSandbox(std::string_view hostNetwork) {
  ipc::check(prctl(PR_SET_DUMPABLE, 0), "prctl");
  policy::requireOwnNetwork(hostNetwork);
  if (getpid() != 1) policy::throwBreach("another is its first process");
}

void reportWalls(int channel, std::vector<std::string> walls) {
  walls.emplace(walls.begin(), "bwrap");
  ipc::Draft<ipc::FromInit> message;
  ipc::fill(message->initReady().initWalls(ipc::count(walls)), walls);
  ipc::writeAll(channel, message.encode(), "lost the channel");
}

}  // namespace vm
