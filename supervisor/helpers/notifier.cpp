#include "supervisor/helpers/notifier.h"

#include <unistd.h>

#include "supervisor/helpers/sandbox.h"

namespace supervisor {
namespace {

// An agent must not be able to flood the desktop.
constexpr std::chrono::seconds kLeastInterval{10};

}  // namespace

void Notifier::start(const Project& project) {
  if (!policy::findOnPath("notify-send", distrustFor(project))) return;
  auto [reading, writing] = ipc::makePipe();
  process_.emplace(launcher::Order{"notifier",
                                   {},
                                   {reading.get(), Process::kNothing, Process::kNothing},
                                   project.spellings.roots});
  pokes_ = std::move(writing);
  ipc::setNonBlocking(pokes_.get());
}

void Notifier::poke() {
  const auto now = std::chrono::steady_clock::now();
  if (!pokes_ || (lastPoke_ && now - *lastPoke_ < kLeastInterval)) return;
  if (write(pokes_.get(), "\n", 1) == 1) lastPoke_ = now;
}

}  // namespace supervisor
