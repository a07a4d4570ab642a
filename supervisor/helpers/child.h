#pragma once

#include <memory>
#include <string>
#include <vector>

#include "ipc/channel.h"
#include "supervisor/helpers/cgroup.h"
#include "supervisor/helpers/process.h"
#include "supervisor/helpers/sandbox.h"

namespace supervisor {

/// One of our helper programs, running in a sandbox.
class Child {
 public:
  struct Launch {
    /// As in `jailbox-ROLE`.
    std::string role;
    Sandbox sandbox;
    std::vector<std::string> arguments;
    std::optional<Cgroup> cgroup;
    /// One that serves this child from a sandbox of its own, in the same cgroup.
    std::unique_ptr<Launch> companion;
  };

  explicit Child(Launch launch)
      : Child(launch, launch.cgroup ? launch.cgroup->doors() : std::vector<int>()) {}

  const std::string& name() const { return name_; }
  ipc::Channel& channel() { return channel_; }

  /// That of its bwrap.
  pid_t processId() const { return process_.id(); }

  /// Null if it has none.
  Child* companion() { return companion_.get(); }

  /// Those of a worker, once it has proved them.
  const std::vector<std::string>& walls() const { return walls_; }
  void setWalls(std::vector<std::string> walls) { walls_ = std::move(walls); }

  /// With its companion.
  bool isInCgroup() const;

  /// `grants`, with what a confined process needs to clear up after this child.
  std::vector<policy::PathGrant> withGrants(std::vector<policy::PathGrant> grants) const;

  /// Sends its first message. A child that has already failed is reported by receiveFirst().
  template <typename Schema>
  void sendSetup(ipc::Draft<Schema>& setup, int attached = -1) try {
    channel_.send(setup, attached);
  } catch (const std::system_error&) {
    throw failureToStart();
  }

  /// Throws, with the child's own complaint and what to do about it, if it did not come up.
  ipc::Frame receiveFirst();

  /// For one that has said its last word, and can write no file.
  void abandon();

  /// Why its channel closed: `fault` if that is not empty, else how it ended.
  std::runtime_error failure(std::string_view fault);

 private:
  struct Ends {
    std::pair<ipc::Fd, ipc::Fd> channel;
    std::pair<ipc::Fd, ipc::Fd> errors;
  };

  /// Its standard error. The processes of its sandbox hold the other end, or runc does for them.
  struct ErrorPipe {
    explicit ErrorPipe(ipc::Fd end) : fd(std::move(end)) {}
    ErrorPipe(ErrorPipe&&) = default;
    /// Waits until none does: they outlive a killed bwrap by a moment.
    ~ErrorPipe();

    ipc::Fd fd;
  };

  Child(Launch& launch, const std::vector<int>& doors)
      : Child(launch, doors, Ends{ipc::makeSocketPair(), ipc::makePipe()}) {}
  Child(Launch& launch, const std::vector<int>& doors, Ends ends);
  std::string complaint() const;
  std::runtime_error failureToStart();

  std::string name_;
  std::vector<std::string> walls_;
  // From the last up: it is told to leave, killed if it stays, awaited, and cleared away.
  std::optional<Cgroup> cgroup_;
  std::unique_ptr<Child> companion_;
  ErrorPipe errors_;
  Process process_;
  ipc::Channel channel_;
};

}  // namespace supervisor
