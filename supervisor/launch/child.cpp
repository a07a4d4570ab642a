#include "supervisor/launch/child.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "policy/text.h"
#include "supervisor/diagnostics.h"
#include "supervisor/launch/programs.h"

namespace supervisor {
namespace {

constexpr std::chrono::seconds kPatience{30};

Process start(Child::Launch& launch, const std::string& name, int channel, int errors) {
  std::vector<int> descriptors = {channel, channel, errors};
  descriptors.insert(descriptors.end(), launch.descriptors.begin(), launch.descriptors.end());
  const std::string program = helperProgram(launch.role);
  ipc::Fd copied;
  if (launch.runAs) {
    // The other user may have no way to where root keeps the program.
    copied = ipc::Fd(ipc::check(open(program.c_str(), O_RDONLY | O_CLOEXEC), program));
    launch.sandbox.add({"--perms", "0555", "--ro-bind-data", std::to_string(descriptors.size()),
                        Sandbox::programPath(name)});
    descriptors.push_back(copied.get());
  } else {
    launch.sandbox.add({"--ro-bind", program, Sandbox::programPath(name)});
  }
  const auto words = std::move(launch.sandbox).running(name, launch.arguments);
  showDetail(fmt::to_string(fmt::join(words, " ")));
  return Process({words, descriptors, launch.runAs});
}

}  // namespace

Child::Child(Launch& launch, Ends ends)
    : name_("jailbox-" + launch.role),
      process_(start(launch, name_, ends.channel.second.get(), ends.errors.second.get())),
      channel_(std::move(ends.channel.first), ipc::kSmallFrame),
      errors_(std::move(ends.errors.first)) {
  channel_.setTimeout(kPatience);
  ipc::setNonBlocking(errors_.get());
}

ipc::Frame Child::receiveFirst() {
  try {
    if (auto frame = channel_.receive()) return std::move(*frame);
  } catch (const ipc::ProtocolError& error) {
    throw failure(error.what());
  }
  throw failureToStart();
}

std::string Child::complaint() {
  char text[2048];
  const ssize_t count = read(errors_.get(), text, sizeof text);
  return std::string(policy::trim({text, static_cast<size_t>(std::max<ssize_t>(count, 0))}));
}

std::runtime_error Child::failure(std::string_view fault) {
  if (!fault.empty())
    return std::runtime_error(fmt::format("{} broke the protocol: {}", name_, fault));
  const std::optional<int> status = process_.awaitExit(std::chrono::milliseconds(500));
  const std::string how = status ? policy::describeExit(*status) : "closed its channel";
  const std::string said = complaint();
  return std::runtime_error(fmt::format("{} {}{}{}", name_, how, said.empty() ? "" : ": ", said));
}

std::runtime_error Child::failureToStart() {
  const std::string cause = failure("").what();
  const bool ours =
      cause.find(name_ + ": ") != std::string::npos && cause.find("bwrap") == cause.npos;
  return std::runtime_error(
      fmt::format("cannot start: {}{}", cause, ours ? "" : "\n" + policy::adviceForBwrap(cause)));
}

}  // namespace supervisor
