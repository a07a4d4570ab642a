#include "fsworker/git/git.h"

#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <utility>

#include "ipc/exec.h"
#include "policy/confine/bwrap.h"
#include "policy/text.h"

namespace fsworker::git {
namespace {

constexpr size_t kMaxComplaint = 600;
constexpr int kCannotStart = 127;
constexpr int kFatal = 128;
constexpr const char* kNoReplacements = "GIT_NO_REPLACE_OBJECTS=1";

constexpr std::pair<std::string_view, std::string_view> kQuietSettings[] = {
    {"core.hooksPath", "/dev/null"},
    {"core.fsmonitor", "false"},
    {"protocol.allow", "never"},
};

// In a list of paths, as git reads one. A colon would otherwise end it.
std::string quotedPath(const Path& path) {
  std::string text = "\"";
  for (const char c : path.native()) {
    if (c == '"' || c == '\\') text += '\\';
    text += c;
  }
  return text + '"';
}

std::string withoutLineEnd(std::string text) {
  if (text.ends_with('\n')) text.pop_back();
  return text;
}

}  // namespace

std::vector<std::string_view> split(std::string_view text, char end) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    pieces.push_back(text.substr(0, text.find(end)));
    text.remove_prefix(std::min(text.size(), pieces.back().size() + 1));
  }
  return pieces;
}

Running::Running(pid_t id, std::string command, ipc::Fd errors)
    : id_(id), command_(std::move(command)), errors_(std::move(errors)) {}

Running::~Running() {
  if (id_ == 0) return;
  kill(id_, SIGKILL);
  waitpid(id_, nullptr, 0);
}

bool Running::answer() {
  int status = 0;
  ipc::check(waitpid(std::exchange(id_, 0), &status, 0), "cannot wait for git");
  status = ipc::exitStatusOf(status);
  if (status > 1) fail(status);
  return status == 0;
}

void Running::finish() {
  if (!answer()) fail(1);
}

void Running::fail(int status) const {
  lseek(errors_.get(), 0, SEEK_SET);
  const std::string said = ipc::readAll(errors_.get(), kMaxComplaint, "cannot read from git");
  const std::string text =
      fmt::format("git {}: {}", command_, fmt::join(split(policy::trim(said), '\n'), "; "));
  if (status == kFatal) throw Refused(text);
  if (!said.empty() && status < kFatal) throw std::runtime_error(text);
  throw std::runtime_error(
      fmt::format("git {} {}", command_,
                  status == kFatal + SIGALRM ? "took too long" : policy::describeExit(status)));
}

Git::Git(Path program, Words environment)
    : program_(std::move(program)), environment_(std::move(environment)) {
  environment_.insert(environment_.end(), {"LC_ALL=C", "GIT_OPTIONAL_LOCKS=0", kNoReplacements});
  for (const auto& [key, value] : kQuietSettings) *this = withSetting(key, value);
}

Git Git::with(std::string_view variable, std::string_view value) const {
  Git git = *this;
  const std::string start = fmt::format("{}=", variable);
  std::erase_if(git.environment_, [&](const std::string& it) { return it.starts_with(start); });
  git.environment_.push_back(start + std::string(value));
  return git;
}

Git Git::withSetting(std::string_view key, std::string_view value) const {
  Git git = with(fmt::format("GIT_CONFIG_KEY_{}", settings_), key)
                .with(fmt::format("GIT_CONFIG_VALUE_{}", settings_), value)
                .with("GIT_CONFIG_COUNT", std::to_string(settings_ + 1));
  ++git.settings_;
  return git;
}

Git Git::withPatience(std::chrono::seconds patience) const {
  Git git = *this;
  git.patience_ = patience;
  return git;
}

Git Git::in(Path folder) const {
  Git git = *this;
  git.folder_ = std::move(folder);
  return git;
}

Git Git::inWorkTree(const Path& top) const {
  return in(top).with("GIT_DIR", (top / ".git").native()).with("GIT_WORK_TREE", top.native());
}

Git Git::withReplacements() const {
  Git git = *this;
  std::erase(git.environment_, kNoReplacements);
  return git;
}

Git Git::withObjects(const Path& own, const std::vector<Path>& others) const {
  Words quoted;
  for (const Path& other : others) quoted.push_back(quotedPath(other));
  return with("GIT_OBJECT_DIRECTORY", own.native())
      .with("GIT_ALTERNATE_OBJECT_DIRECTORIES", fmt::to_string(fmt::join(quoted, ":")));
}

std::string Git::run(const Words& arguments, std::string_view input) const {
  return Pending(*this, arguments, input).output();
}

std::optional<std::string> Git::ask(const Words& arguments) const {
  const std::optional<std::string> output = Pending(*this, arguments).answer();
  return output ? std::optional(withoutLineEnd(*output)) : std::nullopt;
}

std::string Git::line(const Words& arguments) const {
  return withoutLineEnd(run(arguments));
}

Running Git::start(const Words& arguments, int input, int output) const {
  Words words = arguments;
  words.insert(words.begin(), "git");
  const std::vector<char*> argv = ipc::pointersTo(words);
  const std::vector<char*> envp = ipc::pointersTo(environment_);
  ipc::Fd errors = ipc::makeMemoryFile({});
  const pid_t id = ipc::check(fork(), "cannot start git");
  if (id != 0) return {id, arguments.front(), std::move(errors)};
  // This also closes the channel, which is on standard input. The alarm outlasts the execution.
  if (dup2(input, 0) >= 0 && dup2(output, 1) >= 0 && dup2(errors.get(), 2) >= 0 &&
      chdir(folder_.c_str()) == 0) {
    alarm(static_cast<unsigned>(patience_.count()));
    execve(program_.c_str(), argv.data(), envp.data());
  }
  perror("it could not be started");
  _exit(kCannotStart);
}

Pending::Pending(const Git& git, const Words& arguments, std::string_view input)
    : running_(git.start(arguments, ipc::makeMemoryFile(input).get(), pipe_.second.get())) {
  pipe_.second = ipc::Fd();
}

std::string Pending::read(size_t limit) {
  std::string output = ipc::readAll(pipe_.first.get(), limit + 1, "cannot read from git");
  if (output.size() <= limit) return output;
  throw std::runtime_error(
      fmt::format("git {} printed over {} MiB", running_.command(), limit >> 20));
}

std::string Pending::output(size_t limit) {
  std::string output = read(limit);
  running_.finish();
  return output;
}

std::optional<std::string> Pending::answer() {
  std::string output = read(kUsualLimit);
  return running_.answer() ? std::optional(std::move(output)) : std::nullopt;
}

}  // namespace fsworker::git
