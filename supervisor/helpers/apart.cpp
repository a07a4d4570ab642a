#include "supervisor/helpers/apart.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "ipc/fd.h"
#include "policy/confine/bwrap.h"
#include "policy/confine/last_words.h"
#include "policy/text.h"
#include "supervisor/helpers/launcher.h"

namespace supervisor {
namespace {

constexpr size_t kMaxAnswer = size_t{16} << 20;

// NOLINTNEXTLINE(bugprone-exception-escape): the copy must die rather than unwind into its caller.
[[noreturn]] void answer(const std::function<std::string()>& job, int output) noexcept {
  try {
    ipc::writeAll(output, job(), "cannot report");
    _exit(EXIT_SUCCESS);
  } catch (const std::exception& error) {
    ipc::writeAll(output, error.what(), "cannot report");
    _exit(EXIT_FAILURE);
  }
}

}  // namespace

std::string runApart(const std::function<std::string()>& job) {
  auto [input, output] = ipc::makePipe();
  const pid_t original = getpid();
  const pid_t copy = forkWithLine();
  if (copy == 0) {
    input = {};
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != original) _exit(EXIT_FAILURE);
    policy::sendLastWordsTo(output.get());
    answer(job, output.get());
  }
  output = {};
  std::string said = ipc::readAll(input.get(), kMaxAnswer, "cannot hear a confined process");
  input = {};
  siginfo_t end{};
  ipc::check(waitid(P_PID, copy, &end, WEXITED), "cannot wait for a confined process");
  if (end.si_code != CLD_EXITED) {
    const std::string how = "a confined process " + policy::describeExit(128 + end.si_status);
    throw std::runtime_error(end.si_status == SIGSYS ? how + ": " + std::string(policy::trim(said))
                                                     : how);
  }
  if (end.si_status != EXIT_SUCCESS) throw std::runtime_error(said);
  return said;
}

}  // namespace supervisor
