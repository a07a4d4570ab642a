#include "supervisor/helpers/child.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>

#include "policy/text.h"

namespace supervisor {
namespace {

constexpr std::chrono::seconds kPatience{30};
constexpr int kMillisecondsToDie = 2000;

// A large answer then passes in one piece, not with two wake-ups for each 200 KiB. The kernel may
// grant less, which costs only time.
void widenForAnswers(int sender) {
  constexpr int kBytes = 1 << 20;
  setsockopt(sender, SOL_SOCKET, SO_SNDBUF, &kBytes, sizeof kBytes);
}

// It closes our copy of `errors` even if it fails, or ErrorPipe would wait for that.
Process start(Child::Launch& launch, const std::vector<int>& doors, int channel, ipc::Fd errors) {
  // Given the channel twice, gVisor may take the second for one that does not block.
  launcher::Order order = orderFor(launch.role, launch.arguments, std::move(launch.sandbox),
                                   {channel, errors.get(), errors.get()});
  order.doors = doors;
  return Process(std::move(order));
}

}  // namespace

Child::ErrorPipe::~ErrorPipe() {
  // A hang-up is reported without being asked for.
  pollfd end{.fd = fd.get()};
  if (fd) poll(&end, 1, kMillisecondsToDie);
}

Child::Child(Launch& launch, const std::vector<int>& doors, Ends ends)
    : name_("jailbox-" + (launch.sandbox.runtime == Runtime::Vm ? "vmfs" : launch.role)),
      cgroup_(std::move(launch.cgroup)),
      errors_(std::move(ends.errors.first)),
      process_(start(launch, doors, ends.channel.second.get(), std::move(ends.errors.second))),
      channel_(std::move(ends.channel.first), ipc::kSmallFrame) {
  channel_.setTimeout(kPatience);
  if (launch.role == "fsworker") widenForAnswers(ends.channel.second.get());
  if (launch.role == "netbridge") widenForAnswers(channel_.fd());
  ipc::setNonBlocking(errors_.fd.get());
  if (launch.companion) companion_.reset(new Child(*launch.companion, doors));
  if (cgroup_) cgroup_->closeDoors();
}

bool Child::isInCgroup() const {
  return cgroup_ && cgroup_->holds(process_.id()) &&
         (!companion_ || cgroup_->holds(companion_->process_.id()));
}

std::vector<policy::PathGrant> Child::withGrants(std::vector<policy::PathGrant> grants) const {
  if (cgroup_) std::ranges::copy(cgroup_->grants(), std::back_inserter(grants));
  return grants;
}

ipc::Frame Child::receiveFirst() {
  try {
    if (auto frame = channel_.receive()) return std::move(*frame);
  } catch (const ipc::ProtocolError& error) {
    throw failure(error.what());
  }
  throw failureToStart();
}

void Child::abandon() {
  if (companion_) companion_->abandon();
  process_.abandon();
  errors_.fd = ipc::Fd();
}

std::string Child::complaint() const {
  char text[2048];
  const ssize_t count = read(errors_.fd.get(), text, sizeof text);
  return std::string(policy::trim({text, static_cast<size_t>(std::max<ssize_t>(count, 0))}));
}

std::runtime_error Child::failure(std::string_view fault) {
  if (!fault.empty())
    return std::runtime_error(fmt::format("{} broke the protocol: {}", name_, fault));
  const std::optional<int> status = process_.awaitExit(std::chrono::milliseconds(500));
  // It cannot go on without its companion, which for its part leaves quietly when it is alone.
  if (companion_ &&
      companion_->process_.awaitExit(std::chrono::milliseconds(kMillisecondsToDie)).value_or(0) !=
          0) {
    return companion_->failure("");
  }
  const std::string how = status ? policy::describeExit(*status) : "closed its channel";
  const std::string said = complaint();
  return std::runtime_error(fmt::format("{} {}{}{}", name_, how, said.empty() ? "" : ": ", said));
}

std::runtime_error Child::failureToStart() {
  const std::string cause = failure("").what();
  const bool ours = cause.find("bwrap") == cause.npos && cause.find(": ") != cause.npos;
  return std::runtime_error(
      fmt::format("cannot start: {}{}", cause, ours ? "" : "\n" + policy::adviceForBwrap(cause)));
}

}  // namespace supervisor
