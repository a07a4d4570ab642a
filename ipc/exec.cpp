#include "ipc/exec.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace ipc {

std::vector<char*> pointersTo(const std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) pointers[i] = const_cast<char*>(words[i].c_str());
  return pointers;
}

int placeDescriptors(std::vector<int> descriptors, int first) {
  const int end = first + static_cast<int>(descriptors.size());
  // Copies above the targets, so that placing one cannot overwrite the source of the next.
  for (int& fd : descriptors) {
    fd = fcntl(fd, F_DUPFD, end);
    if (fd < 0) return -1;
  }
  for (int fd = first; fd < end; ++fd) {
    if (dup2(descriptors[fd - first], fd) < 0) return -1;
  }
  closefrom(end);
  return 0;
}

int exitStatusOf(int waitStatus) {
  return WIFEXITED(waitStatus) ? WEXITSTATUS(waitStatus) : 128 + WTERMSIG(waitStatus);
}

}  // namespace ipc
