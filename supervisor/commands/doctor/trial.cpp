#include "supervisor/commands/doctor/trial.h"

#include "ipc/fd.h"

namespace supervisor {

TrialFolder::TrialFolder(const launcher::TrialPlace& place) {
  std::string pattern = place.path + "/XXXXXX";
  errno = place.error;
  if (place.path.empty() || mkdtemp(pattern.data()) == nullptr) {
    ipc::throwErrno("cannot write to " + place.parent.native());
  }
  path_ = pattern;
  sigset_t stops;
  sigemptyset(&stops);
  for (const int number : {SIGHUP, SIGINT, SIGTERM}) sigaddset(&stops, number);
  sigprocmask(SIG_BLOCK, &stops, &earlierMask_);
}

TrialFolder::~TrialFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
  sigprocmask(SIG_SETMASK, &earlierMask_, nullptr);
}

}  // namespace supervisor
