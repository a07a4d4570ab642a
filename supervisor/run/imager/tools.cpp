#include "supervisor/run/imager/tools.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <iomanip>
#include <sstream>

#include "ipc/exec.h"
#include "ipc/fd.h"
#include "policy/confine/bwrap.h"
#include "policy/text.h"

namespace imager {
namespace {

// As in the OCI distribution specification.
constexpr size_t kMaxDocument = size_t{4} << 20;

std::string readBack(const ipc::Fd& file) {
  ipc::check(lseek(file.get(), 0, SEEK_SET), "lseek");
  return ipc::readAll(file.get(), kMaxDocument, "cannot read a tool's output");
}

// The last line has the cause: `time="..." level=fatal msg="CAUSE"` from skopeo, and a cross before
// it from umoci.
std::string causeIn(std::string_view complaints) {
  constexpr std::string_view kField = " msg=";
  constexpr std::string_view kCross = "\u2a2f";
  std::string_view line = policy::trim(complaints);
  line.remove_prefix(line.rfind('\n') + 1);
  if (const size_t at = line.find(kField); at != line.npos) {
    std::string cause;
    std::istringstream(std::string(line.substr(at + kField.size()))) >> std::quoted(cause);
    return cause;
  }
  if (const size_t at = line.find(kCross); at != line.npos) line.remove_prefix(at + kCross.size());
  return std::string(policy::trim(line));
}

}  // namespace

std::string runTool(const std::vector<std::string>& words,
                    const std::vector<std::string>& variables) {
  const std::string& tool = words.at(0);
  const ipc::Fd output = ipc::makeMemoryFile("");
  const ipc::Fd complaints = ipc::makeMemoryFile("");
  posix_spawn_file_actions_t streams;
  posix_spawn_file_actions_init(&streams);
  posix_spawn_file_actions_addopen(&streams, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&streams, output.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&streams, complaints.get(), STDERR_FILENO);
  pid_t child = 0;
  const int error = posix_spawnp(&child, tool.c_str(), &streams, nullptr,
                                 ipc::pointersTo(words).data(), ipc::pointersTo(variables).data());
  posix_spawn_file_actions_destroy(&streams);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot run " + tool);

  int status = 0;
  ipc::check(waitpid(child, &status, 0), "waitpid");
  if (status == 0) return readBack(output);
  const std::string cause = causeIn(readBack(complaints));
  if (!cause.empty()) throw std::runtime_error(fmt::format("{} says: {}", tool, cause));
  throw std::runtime_error(
      fmt::format("{} {}", tool, policy::describeExit(ipc::exitStatusOf(status))));
}

std::string readSmallFile(const std::filesystem::path& file) {
  const std::string what = "cannot read " + file.filename().native();
  const ipc::Fd opened(ipc::check(open(file.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC), what));
  std::string bytes = ipc::readAll(opened.get(), kMaxDocument + 1, what);
  if (bytes.size() > kMaxDocument) throw std::runtime_error(what + ": it is larger than 4 MiB");
  return bytes;
}

}  // namespace imager
