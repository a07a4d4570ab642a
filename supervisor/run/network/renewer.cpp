#include "supervisor/run/network/renewer.h"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstring>

#include "supervisor/helpers/launcher.h"
#include "supervisor/run/network/aside.h"
#include "supervisor/settings/env_file.h"

namespace supervisor {
namespace {

using Service = RunSettings::Service;
using Clock = std::chrono::steady_clock;

// A shorter one would be found, and replaced, all over an answer.
constexpr size_t kMinKey = 8;
constexpr size_t kMaxKey = size_t{8} << 10;
// The agent can provoke a 401 whenever it likes.
constexpr std::chrono::seconds kRenewalPause{10};
constexpr unsigned kCommandSeconds = 30;
constexpr int kRenewerSocket = STDERR_FILENO + 1;

/// One datagram, in which the key or the fault follows.
struct RenewalHeading {
  uint32_t credential;
  uint32_t hasFailed;
};

std::string fromVariables(const Service& credential) {
  std::string names;
  for (const std::string& name : credential.variables) {
    const char* value = getenv(name.c_str());
    if (value != nullptr && *value != '\0') return value;
    names += (names.empty() ? "" : " or ") + name;
  }
  throw std::runtime_error(fmt::format(
      "its key is missing; set {0}, or give --credential {1}=file:PATH or {1}=cmd:COMMAND", names,
      credential.name));
}

void answer(RenewalHeading heading, std::string_view text) {
  std::string datagram(reinterpret_cast<const char*>(&heading), sizeof heading);
  ipc::writeAll(kRenewerSocket, datagram.append(text.substr(0, kMaxKey)), "cannot answer");
}

/// The time limit or the end of the run kills it, and the launcher then kills the command's group.
[[noreturn]] void renewOnce(uint32_t index, const Service& credential, const HostInput& host) {
  signal(SIGALRM, SIG_DFL);
  ipc::check(prctl(PR_SET_PDEATHSIG, SIGKILL), "prctl");
  alarm(kCommandSeconds);
  RenewalHeading heading{index, 0};
  std::string text;
  try {
    text = fetchKey(credential, host);
  } catch (const std::exception& error) {
    heading.hasFailed = 1;
    text = error.what();
  }
  alarm(0);
  answer(heading, text);
  _exit(EXIT_SUCCESS);
}

[[noreturn]] void serveRenewals(int socket, const std::vector<Service>& credentials,
                                const HostInput& host) noexcept try {
  standAside({socket});
  std::vector<Clock::time_point> notBefore(credentials.size());
  uint32_t index = 0;
  while (read(kRenewerSocket, &index, sizeof index) == sizeof index) {
    if (Clock::now() < notBefore.at(index)) {
      answer({index, 0}, "");
      continue;
    }
    const pid_t worker = forkWithLine(launcher::Scope::Renewals);
    if (worker == 0) renewOnce(index, credentials[index], host);
    int status = 0;
    ipc::check(waitpid(worker, &status, 0), "waitpid");
    if (status != 0) {
      answer({index, 1}, fmt::format("its command did not end in {} s", kCommandSeconds));
    }
    notBefore[index] = Clock::now() + kRenewalPause;
  }
  _exit(EXIT_SUCCESS);
} catch (...) {
  _exit(EXIT_FAILURE);
}

}  // namespace

std::string fetchKey(const Service& credential, const HostInput& host) {
  const std::string key =
      parseSecret(credential.source ? host.fetch(*credential.source) : fromVariables(credential));
  if (key.find_first_of("\r\n") != key.npos) {
    throw std::runtime_error("its key has several lines; keep the first, as `| head -n 1` does");
  }
  if (!std::ranges::all_of(key, [](char byte) { return byte >= ' ' && byte <= '~'; })) {
    throw std::runtime_error("its key has characters other than printable ASCII; copy it again");
  }
  if (key.size() < kMinKey || key.size() > kMaxKey) {
    throw std::runtime_error(
        fmt::format("its key must have from {} to {} characters", kMinKey, kMaxKey));
  }
  return key;
}

Renewer::Renewer(const std::vector<Service>& credentials, const HostInput& host) {
  ipc::Fd theirs;
  std::tie(socket_, theirs) = makePacketPair();
  ipc::setNonBlocking(fd());
  if (forkWithLine(launcher::Scope::Renewals) == 0) {
    serveRenewals(theirs.get(), credentials, host);
  }
}

void Renewer::ask(uint32_t credential) {
  // If it has gone, take() shows that.
  [[maybe_unused]] const ssize_t sent = write(fd(), &credential, sizeof credential);
}

std::optional<Renewer::Outcome> Renewer::take() {
  RenewalHeading heading{};
  std::string text(sizeof heading + kMaxKey, '\0');
  const ssize_t size = TEMP_FAILURE_RETRY(read(fd(), text.data(), text.size()));
  if (size < 0 && errno == EAGAIN) return std::nullopt;
  if (size < static_cast<ssize_t>(sizeof heading)) {
    throw std::runtime_error("the process that renews credentials has died");
  }
  std::memcpy(&heading, text.data(), sizeof heading);
  text = text.substr(sizeof heading, size - sizeof heading);
  if (heading.hasFailed != 0) return Outcome{.credential = heading.credential, .fault = text};
  return Outcome{.credential = heading.credential, .key = text};
}

}  // namespace supervisor
