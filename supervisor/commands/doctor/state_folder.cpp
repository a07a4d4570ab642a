#include "supervisor/commands/doctor/state_folder.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ipc/session_record.h"
#include "policy/units.h"
#include "supervisor/buyer/socket.h"
#include "supervisor/commands/doctor/fixes.h"
#include "supervisor/commands/doctor/trial.h"
#include "supervisor/record/files.h"
#include "supervisor/record/session_folder.h"
#include "supervisor/settings/shell_word.h"

namespace supervisor {
namespace {

namespace fs = std::filesystem;

constexpr const char* kName = "state";
constexpr uint64_t kMebibyte = uint64_t{1024} * 1024;
// Enough for the undo data of a few of the largest changes.
constexpr uint64_t kAmpleSpace = 64 * kMebibyte;
constexpr const char* kElsewhere = "set XDG_STATE_HOME to a folder of your own on a local disk";
constexpr const char* kMakeRoom = "make room on that disk; jailbox prune removes old sessions";

void rehearseSession(const launcher::TrialPlace& place) {
  const TrialFolder trial(place);
  const ipc::Fd folder = openIn(AT_FDCWD, trial.path().native(), O_RDONLY | O_DIRECTORY);
  ipc::check(flock(folder.get(), LOCK_EX), "cannot lock a folder in " + place.parent.native());
  replaceFile(folder.get(), ipc::kRecordFile, bytesOf("{}"));
  ipc::Loop loop;
  ControlSocket(loop, makeUnixSocket()).open(folder.get(), {}, {});
}

Finding examine(const fs::path& root, const launcher::TrialPlace& place) {
  const fs::path& nearest = place.parent;
  struct stat status {};
  if (stat(nearest.c_str(), &status) < 0 || !S_ISDIR(status.st_mode)) {
    return {kName, Verdict::Failed, nearest.native() + " is not a folder",
            fmt::format("move it away, or {}", kElsewhere)};
  }
  const bool exists = nearest == root;
  const bool own = status.st_uid == geteuid();
  if (exists && !own) {
    return {kName, Verdict::Failed, root.native() + " belongs to another user",
            fmt::format("sudo chown -R {} {}, or {}", geteuid(), shellWord(root), kElsewhere)};
  }
  if (own && (status.st_mode & S_IRWXU) != S_IRWXU && (exists || !(status.st_mode & S_IWUSR))) {
    return {kName, Verdict::Failed, nearest.native() + " is closed to its owner",
            "chmod u+rwx " + shellWord(nearest)};
  }
  // The trial's folder is writable wherever it lies, which that of a session is not.
  if (exists) prepareSessionRoot();
  rehearseSession(place);
  if (exists && (status.st_mode & (S_IRWXG | S_IRWXO)) != 0) {
    return {kName, Verdict::Warning, root.native() + " is open to other users",
            "chmod 700 " + shellWord(root)};
  }
  const uint64_t space = fs::space(nearest).available / kMebibyte * kMebibyte;
  const std::string detail = fmt::format("{}{}, {} free", root.native(),
                                         exists ? "" : " can be made", policy::formatSize(space));
  if (space < kAmpleSpace) return {kName, Verdict::Warning, detail, kMakeRoom};
  return {kName, Verdict::Ok, detail};
}

}  // namespace

Finding examineStateFolder(const launcher::TrialPlace& place) try {
  return examine(ipc::sessionRoots().front(), place);
} catch (const std::system_error& error) {
  const bool full = error.code().value() == ENOSPC || error.code().value() == EDQUOT;
  return {kName, Verdict::Failed, error.what(), full ? kMakeRoom : kElsewhere};
} catch (const std::runtime_error& error) {
  return {kName, Verdict::Failed, error.what()};
}

}  // namespace supervisor
