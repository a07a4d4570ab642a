// jailbox-pauser PID holds the sandbox of `jailbox run` still, from outside, while it is paused.
// PID is the sandbox's first process. It is a program of its own because Landlock, behind which the
// supervisor stands, forbids tracing.

#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <chrono>
#include <thread>

#include "ipc/fd.h"
#include "policy/confine/pauser_profile.h"
#include "supervisor/run/pauser/hold.h"
#include "supervisor/run/pauser/orders.h"

namespace pauser {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto kPatience = 10s;
constexpr int kMillisecondsBetweenRounds = 250;
constexpr int kMillisecondsBetweenReleases = 5;

// Returns an errno, or 0.
int holdStill(Hold& hold) {
  // Without CONFIG_PROC_CHILDREN, every process would seem to have none.
  if (access("/proc/thread-self/children", R_OK) != 0) return ENOTSUP;
  for (const auto start = Clock::now(); !hold.tighten();) {
    if (Clock::now() - start > kPatience) return hold.refusal() != 0 ? hold.refusal() : ETIMEDOUT;
    // A thread needs a processor to come to its stop.
    std::this_thread::sleep_for(1ms);
  }
  return 0;
}

// Returns how many milliseconds may pass before it is called again.
int tend(Hold& hold, bool paused) {
  if (!paused) return hold.release() ? -1 : kMillisecondsBetweenReleases;
  // A thread that was waiting inside vfork() may have finished it.
  hold.tighten();
  return kMillisecondsBetweenRounds;
}

void serve(const policy::Confined&, Hold hold) {
  for (bool paused = false;;) {
    pollfd supervisor{.fd = STDIN_FILENO, .events = POLLIN};
    if (poll(&supervisor, 1, tend(hold, paused)) <= 0) continue;
    char order = 0;
    if (read(STDIN_FILENO, &order, 1) != 1) return;
    const auto error = static_cast<char>(order == kPause ? holdStill(hold) : 0);
    paused = order == kPause && error == 0;
    ipc::writeAll(STDIN_FILENO, {&error, 1}, "cannot answer");
  }
}

}  // namespace
}  // namespace pauser

int main(int argc, char** argv) try {
  if (argc != 2) throw std::invalid_argument("jailbox-pauser is started by `jailbox run`");
  pauser::serve(policy::confine(policy::pauserProfile()), pauser::Hold(std::stoi(argv[1])));
  return 0;
} catch (const std::exception& error) {
  std::fputs(fmt::format("{}\n", error.what()).c_str(), stderr);
  return 1;
}
