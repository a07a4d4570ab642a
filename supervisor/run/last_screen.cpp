#include "supervisor/run/last_screen.h"

#include <fcntl.h>
#include <unistd.h>

#include "policy/confine/profiles.h"
#include "policy/terminal/filter.h"
#include "supervisor/helpers/launcher.h"
#include "supervisor/record/files.h"

namespace supervisor {
namespace {

constexpr std::string_view kScreenFile = "screen";
// One byte follows, the exit status, and then the screen.
constexpr std::string_view kScreenHeading = "jailbox screen 1\n";
constexpr size_t kMaxScreen = size_t{2} << 20;

}  // namespace

void keepLastScreen(const std::filesystem::path& sessionFolder, std::string_view screen,
                    int status) {
  const ipc::Fd folder = openIn(AT_FDCWD, sessionFolder.native(), O_RDONLY | O_DIRECTORY);
  std::string text = std::string(kScreenHeading) + static_cast<char>(status);
  replaceFile(folder.get(), kScreenFile, bytesOf(text.append(screen)));
}

bool hasLastScreen(const std::filesystem::path& sessionFolder) {
  return access((sessionFolder / kScreenFile).c_str(), F_OK) == 0;
}

int showLastScreen(const std::filesystem::path& sessionFolder) {
  const std::string path = sessionFolder / kScreenFile;
  const ipc::Fd file = openIn(AT_FDCWD, path, O_RDONLY);
  const std::string head = ipc::readAll(file.get(), kScreenHeading.size() + 1, path);
  if (head.size() <= kScreenHeading.size() || !head.starts_with(kScreenHeading)) {
    throw std::runtime_error(path + " is damaged, or from a later version of jailbox; remove it");
  }
  ipc::check(unlink(path.c_str()), path);
  confineForGood(policy::controlClientProfile());
  const std::string screen = ipc::readAll(file.get(), kMaxScreen, path);
  ipc::writeAll(STDOUT_FILENO, policy::TerminalFilter(false).feed(screen), "cannot print");
  return static_cast<unsigned char>(head.back());
}

}  // namespace supervisor
