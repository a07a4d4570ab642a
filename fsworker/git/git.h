#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "ipc/fd.h"

namespace fsworker::git {

using Path = std::filesystem::path;
using Words = std::vector<std::string>;

/// Each piece is ended by `end`, but the last need not be.
std::vector<std::string_view> split(std::string_view text, char end);

/// Git ran, and said no. Other failures are plain runtime errors.
struct Refused : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A git that has been started. It is killed with this object.
class Running {
 public:
  Running(pid_t id, std::string command, ipc::Fd errors);
  Running(const Running&) = delete;
  ~Running();

  /// Whether it exited with 0 rather than 1. For any other end, throws what it said.
  bool answer();

  /// Throws for 1 too.
  void finish();

  const std::string& command() const { return command_; }

 private:
  [[noreturn]] void fail(int status) const;

  pid_t id_;
  std::string command_;
  ipc::Fd errors_;
};

/// A way to run the real git, with no hook, monitor or transport, whatever its config says.
class Git {
 public:
  Git(Path program, Words environment);

  Git with(std::string_view variable, std::string_view value) const;
  Git withSetting(std::string_view key, std::string_view value) const;
  Git withPatience(std::chrono::seconds patience) const;
  Git in(Path folder) const;

  /// At its top, and with no other repository than its `.git`.
  Git inWorkTree(const Path& top) const;

  /// It heeds `refs/replace/`. Without that, git takes a commit's twin for a damaged object.
  Git withReplacements() const;

  /// It writes objects to `own`, and reads those of `others` too.
  Git withObjects(const Path& own, const std::vector<Path>& others) const;

  /// Its output. Throws unless it succeeds.
  std::string run(const Words& arguments, std::string_view input = {}) const;

  /// For a question that it answers with status 1 for no. The last line's end is taken off.
  std::optional<std::string> ask(const Words& arguments) const;

  /// For an output of one line.
  std::string line(const Words& arguments) const;

  Running start(const Words& arguments, int input, int output) const;

 private:
  Path program_;
  Words environment_;
  unsigned settings_ = 0;
  Path folder_ = "/";
  std::chrono::seconds patience_{0};
};

/// A git whose output waits to be read, so that it runs side by side with what comes next.
class Pending {
 public:
  /// For a list that is as long as the buyer's own history.
  static constexpr size_t kAnySize = size_t{1} << 40;

  Pending(const Git& git, const Words& arguments, std::string_view input = {});

  /// Throws unless it succeeds.
  std::string output(size_t limit = kUsualLimit);

  /// Empty if it exits with 1.
  std::optional<std::string> answer();

 private:
  static constexpr size_t kUsualLimit = size_t{256} << 20;

  std::string read(size_t limit);

  std::pair<ipc::Fd, ipc::Fd> pipe_ = ipc::makePipe();
  Running running_;
};

}  // namespace fsworker::git
