#pragma once

#include <sys/types.h>

#include <functional>
#include <string>
#include <vector>

#include "ipc/fd.h"

namespace vm {

/// QEMU or virtiofsd, as the child of its sandbox's first process. It inherits that one's walls,
/// and the kernel kills it when that one ends.
class Tenant {
 public:
  /// In place of a descriptor: the socket that is also its standard output and error.
  static constexpr int kOutput = -1;

  /// It gets `descriptors` from 3 on, and no others.
  Tenant(const std::vector<std::string>& words, const std::vector<int>& descriptors);

  int output() const { return output_.get(); }

  /// Takes what it has written, in lines of a bounded length. False once it has gone.
  bool readLines(const std::function<void(std::string_view)>& onLine);

  /// As a shell gives it.
  int awaitStatus() const;

 private:
  ipc::Fd output_;
  std::string line_;
  pid_t id_ = 0;
};

/// Checks from inside that bwrap stands around this process, and keeps its tenant from tracing it.
void proveOwnSandbox(std::string_view hostNetwork);

/// Tells the supervisor so, and of the walls that have gone up since.
void reportWalls(int channel, std::vector<std::string> walls);

}  // namespace vm
