#include "netbridge/relay/program/keeper.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "ipc/exec.h"
#include "netbridge/relay/program/service.h"
#include "netbridge/relay/program/state_folder.h"
#include "policy/confine/bwrap.h"
#include "policy/confine/start_guard.h"
#include "policy/text.h"

namespace netbridge::relay {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxText = 2048;

std::vector<std::string> commandLine(const fs::path& state, int gate) {
  using policy::Mount;
  policy::Bwrap sandbox{
      policy::findBwrap(), policy::libraryMounts(), {"jailbox-relay", std::string(kServiceWord)}};
  sandbox.mounts.push_back(
      {Mount::ReadOnly, "/bin/jailbox-relay", fs::read_symlink("/proc/self/exe")});
  if (!state.empty()) {
    sandbox.mounts.push_back({Mount::Writable, kStateMount, state});
    // The next start and the subcommands believe these two.
    for (const char* file : {kKeyFile, kUrlFile}) {
      sandbox.mounts.push_back({Mount::ReadOnly, fs::path(kStateMount) / file, "/dev/null"});
    }
  }
  sandbox.gate = gate;
  return sandbox.commandLine();
}

// `descriptors` become its 0, 1, 2 and so on. It inherits no others, and no environment.
[[noreturn]] void become(const std::vector<std::string>& words, std::vector<int> descriptors,
                         int gate) {
  char* environment[] = {nullptr};
  if (setsid() >= 0 && policy::guardStart(gate) &&
      ipc::placeDescriptors(std::move(descriptors)) == 0) {
    execve(words.front().c_str(), ipc::pointersTo(words).data(), environment);
  }
  perror(("cannot run " + words.front()).c_str());
  _exit(EXIT_FAILURE);
}

// A reader that has stalled must not keep us from a signal.
void warnUnlessStalled(std::string_view text) {
  pollfd errors{.fd = STDERR_FILENO, .events = POLLOUT};
  if (poll(&errors, 1, 0) != 1) return;
  const std::string line = "jailbox-relay: " + std::string(text) + '\n';
  [[maybe_unused]] const ssize_t written = write(errors.fd, line.data(), line.size());
}

}  // namespace

Keeper::Keeper(const Setup& setup, const fs::path& state, std::vector<ipc::Fd> sockets) {
  // Were this inherited as ignored, we could not learn how the service ended.
  signal(SIGCHLD, SIG_DFL);
  auto lifeline = ipc::makePipe();
  auto report = ipc::makePipe();
  auto complaints = ipc::makePipe();
  const ipc::Fd told = ipc::makeMemoryFile(setup.encode());
  std::vector<int> descriptors = {lifeline.first.get(), report.second.get(),
                                  complaints.second.get(), told.get()};
  for (const ipc::Fd& socket : sockets) descriptors.push_back(socket.get());
  const auto gate = ipc::makePipe();
  descriptors.push_back(gate.first.get());
  const std::vector<std::string> words =
      commandLine(state, static_cast<int>(descriptors.size()) - 1);
  bwrap_ = ipc::check(fork(), "cannot start the relay");
  if (bwrap_ == 0) become(words, descriptors, gate.second.get());
  sockets.clear();
  lifeline_ = std::move(lifeline.second);
  report_ = std::move(report.first);
  complaints_ = std::move(complaints.first);
}

std::optional<std::string> Keeper::readLine() {
  // Each comes in one write, which a pipe keeps whole. By the byte, none is read ahead.
  std::string line;
  for (char byte = 0; line.size() < kMaxText; line += byte) {
    if (ipc::check(read(report_.get(), &byte, 1), "read") == 0) return std::nullopt;
    if (byte == '\n') break;
  }
  return policy::escapeForTerminal(line);
}

std::string Keeper::awaitReport() {
  if (std::optional<std::string> line = readLine()) return *line;
  awaitExit();
  throw std::runtime_error("the relay ended before it was ready");
}

void Keeper::keepUntil(int trigger) {
  pollfd watched[] = {{.fd = trigger, .events = POLLIN}, {.fd = report_.get(), .events = POLLIN}};
  while (true) {
    if (poll(watched, std::size(watched), -1) < 0) {
      if (errno == EINTR) continue;
      ipc::throwErrno("poll");
    }
    const std::optional<std::string> line = watched[0].revents == 0 ? readLine() : std::nullopt;
    if (!line) return awaitExit();
    warnUnlessStalled(*line);
  }
}

void Keeper::awaitExit() {
  lifeline_ = {};
  const std::string said = policy::escapeForTerminal(
      policy::trim(ipc::readAll(complaints_.get(), kMaxText, "cannot hear the relay")));
  complaints_ = {};
  int status = 0;
  ipc::check(waitpid(bwrap_, &status, 0), "waitpid");
  status = ipc::exitStatusOf(status);
  if (status == 0) return;
  if (said.empty()) throw std::runtime_error("the relay " + policy::describeExit(status));
  throw std::runtime_error(said.starts_with("bwrap") ? said + "\n" + policy::adviceForBwrap(said)
                                                     : said);
}

}  // namespace netbridge::relay
