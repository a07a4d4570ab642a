#include "supervisor/commands/doctor/terminal.h"

#include <fcntl.h>
#include <termios.h>
#include <unistd.h>

#include <cstdlib>
#include <stdexcept>
#include <tuple>

#include "ipc/fd.h"
#include "policy/confine/profiles.h"
#include "supervisor/helpers/apart.h"
#include "supervisor/helpers/launcher.h"

namespace supervisor {
namespace {

// Only the filter's answer counts, and it gives that even where no terminal could be made.
std::string useTerminal() {
  const ipc::Fd terminal(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC));
  confineForGood(policy::runSupervisorProfile({}));
  termios modes{};
  std::ignore = isatty(terminal.get());
  tcgetpgrp(terminal.get());
  tcgetattr(terminal.get(), &modes);
  tcsetattr(terminal.get(), TCSANOW, &modes);
  tcflush(terminal.get(), TCIFLUSH);
  return "the supervisor's filter lets it use one";
}

}  // namespace

Finding examineTerminal() try {
  return {"terminal", Verdict::Ok, runApart(useTerminal)};
} catch (const std::runtime_error& error) {
  return {"terminal", Verdict::Failed, error.what(), kFixForForbiddenCall};
}

}  // namespace supervisor
