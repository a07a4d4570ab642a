#pragma once

// What it takes to become another program, and to learn how one has ended.

#include <string>
#include <vector>

namespace ipc {

/// As execve() takes them, with a null pointer at the end. `words` must outlive the result.
std::vector<char*> pointersTo(const std::vector<std::string>& words);

/// Gives them the numbers from `first` on, and closes all above. Returns 0, or -1 with errno.
[[nodiscard]] int placeDescriptors(std::vector<int> descriptors, int first = 0);

/// Turns a status from waitpid() into a shell's, where a signal is 128 plus its number.
int exitStatusOf(int waitStatus);

}  // namespace ipc
