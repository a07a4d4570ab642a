#include "supervisor/run/init/command.h"

#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "ipc/bytes.h"
#include "ipc/exec.h"
#include "policy/confine/confine.h"
#include "policy/text.h"

namespace init {
namespace {

// As a shell has them.
constexpr int kCannotRun = 126;
constexpr int kNotFound = 127;

bool isProgram(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
         access(path.c_str(), X_OK) == 0;
}

std::string_view searchPath(const std::vector<std::string>& environment) {
  for (const std::string_view variable : environment) {
    if (variable.starts_with("PATH=")) return variable.substr(variable.find('=') + 1);
  }
  return "/usr/local/bin:/usr/bin:/bin";
}

void restoreSignals() {
  for (int number = 1; number < NSIG; ++number) signal(number, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  ipc::check(sigprocmask(SIG_SETMASK, &none, nullptr), "sigprocmask");
}

}  // namespace

Command::Command(ipc::ToInit::Setup::Reader setup)
    : words_(ipc::copy(setup.getCommand())),
      environment_(ipc::copy(setup.getEnvironment())),
      maxMemory_(setup.getMaxMemory()),
      inImage_(setup.getInImage()) {
  const std::string folder = ipc::copy(setup.getFolder());
  ipc::check(chdir(folder.c_str()), fmt::format("cannot enter {} in the sandbox", folder));
  program_ = find();
}

std::string Command::find() const {
  const std::string& name = words_.at(0);
  if (name.find('/') != name.npos) {
    if (isProgram(name)) return name;
    if (access(name.c_str(), F_OK) == 0) {
      throw std::runtime_error(fmt::format("cannot run {}: it is not an executable file", name));
    }
  } else {
    for (std::string_view rest = searchPath(environment_); !rest.empty();) {
      const std::string_view folder = rest.substr(0, rest.find(':'));
      rest.remove_prefix(std::min(folder.size() + 1, rest.size()));
      std::string path = fmt::format("{}/{}", folder.empty() ? "." : folder, name);
      if (isProgram(path)) return path;
    }
  }
  if (inImage_) throw std::runtime_error(fmt::format("the image has no command {}", name));
  throw std::runtime_error(fmt::format(
      "cannot find the command {} in the sandbox; if it is installed outside the system's folders, "
      "share its folder with --mount",
      name));
}

pid_t Command::start(const std::array<ipc::Fd, 3>& streams, int terminal) const {
  const pid_t child = ipc::check(fork(), "cannot start the command");
  if (child == 0) become(streams, terminal);
  // Here too, so that the group exists by the time that a signal is passed on to it.
  setpgid(child, child);
  return child;
}

void Command::become(const std::array<ipc::Fd, 3>& streams, int terminal) const {
  int status = kCannotRun;
  try {
    for (int fd = 0; fd < 3; ++fd) ipc::check(dup2(streams.at(fd).get(), fd), "dup2");
    ipc::check(setpgid(0, 0), "setpgid");
    if (terminal >= 0) ipc::check(tcsetpgrp(terminal, getpid()), "tcsetpgrp");
    closefrom(STDERR_FILENO + 1);
    // The host's crash handler would be handed the core file.
    policy::fixLimit(RLIMIT_CORE, 0);
    // Not RLIMIT_AS: JavaScript engines reserve far more addresses than they use.
    if (maxMemory_ != 0) policy::fixLimit(RLIMIT_DATA, maxMemory_);
    restoreSignals();
    // Unlike execve, this hands a script without a #! line to the shell.
    execvpe(program_.c_str(), ipc::pointersTo(words_).data(), ipc::pointersTo(environment_).data());
    if (errno != ENOENT) ipc::throwErrno("exec");
    status = kNotFound;
    if (inImage_) throw std::runtime_error("its interpreter or its loader is not in the image");
    throw std::runtime_error("its interpreter is not in the sandbox; share that with --mount");
  } catch (const std::exception& error) {
    const std::string name = policy::escapeForTerminal(program_);
    std::fputs(fmt::format("jailbox: cannot run {}: {}\n", name, error.what()).c_str(), stderr);
  }
  _exit(status);
}

}  // namespace init
