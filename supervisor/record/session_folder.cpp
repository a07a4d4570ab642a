#include "supervisor/record/session_folder.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "policy/base64.h"
#include "supervisor/record/files.h"
#include "supervisor/record/state_folder.h"

namespace supervisor {
namespace {

namespace fs = std::filesystem;

void makePrivateFolders(const fs::path& path) {
  if (fs::is_directory(path)) return;
  makePrivateFolders(path.parent_path());
  if (mkdir(path.c_str(), 0700) < 0 && !(errno == EEXIST && fs::is_directory(path))) {
    ipc::throwErrno(fmt::format(
        "cannot make {} for the logs (XDG_STATE_HOME chooses another place)", path.native()));
  }
}

std::string newId(std::chrono::system_clock::time_point now) {
  const std::chrono::year_month_day date(std::chrono::floor<std::chrono::days>(now));
  return fmt::format("{}{:02}{:02}-{:08x}", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
                     arc4random());
}

}  // namespace

fs::path prepareSessionRoot() {
  const fs::path root = ipc::sessionRoots().front();
  makePrivateFolders(root);
  struct stat status {};
  ipc::check(stat(root.c_str(), &status), root.native());
  if (status.st_uid != geteuid()) {
    throw std::runtime_error(fmt::format(
        "{} belongs to another user; set XDG_STATE_HOME to a folder of your own", root.native()));
  }
  fs::path real = fs::canonical(root);
  if (std::ranges::none_of(stateFolders(), std::bind_front(isWithin, real))) {
    throw std::runtime_error(
        fmt::format("{} is a link out of {}, and jailbox writes only in there; move the folder "
                    "back, and link the whole directory instead",
                    root.native(), root.parent_path().native()));
  }
  return real;
}

std::optional<std::string> recordedKey(std::string_view bytes) {
  constexpr size_t kSize = 32;
  if (bytes.size() != kSize) return std::nullopt;
  return policy::toBase64(bytes);
}

SessionFolder::SessionFolder(const fs::path& root, ipc::SessionRecord record)
    : record_(std::move(record)) {
  const auto now = std::chrono::system_clock::now();
  record_.id = newId(now);
  record_.startedMs = now.time_since_epoch() / std::chrono::milliseconds(1);
  path_ = root / record_.id;
  const std::string what = "cannot make " + path_.native();
  ipc::check(mkdir(path_.c_str(), 0700), what);
  fd_ = openIn(AT_FDCWD, path_.native(), O_RDONLY | O_DIRECTORY);
  ipc::check(flock(fd(), LOCK_EX), what);
}

SessionFolder::SessionFolder(const fs::path& existing)
    : path_(fs::canonical(existing)),
      fd_(openIn(AT_FDCWD, path_.native(), O_RDONLY | O_DIRECTORY)) {
  const std::string id = existing.filename();
  // Whoever lists the sessions holds each lock for a moment.
  for (int tries = 50; flock(fd(), LOCK_EX | LOCK_NB) < 0; --tries) {
    if (errno != EWOULDBLOCK) ipc::throwErrno("cannot lock " + path_.native());
    if (tries == 0) throw std::runtime_error(fmt::format("session {} is still running", id));
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  // Read only now, when nobody else can be writing it.
  std::optional<ipc::StoredSession> stored = ipc::findSession(id);
  if (!stored || stored->record.id != id || !fs::equivalent(stored->folder, path_)) {
    throw std::runtime_error(fmt::format("{} is not the folder of its session", path_.native()));
  }
  record_ = std::move(stored->record);
}

void SessionFolder::saveRecord() const {
  replaceFile(fd(), ipc::kRecordFile, bytesOf(ipc::encodeRecord(record_)));
}

}  // namespace supervisor
