#include "supervisor/store/journal.h"

#include <fcntl.h>
#include <unistd.h>

#include <system_error>

#include "ipc/frame.h"
#include "ipc/journal.capnp.h"
#include "supervisor/store/files.h"

namespace supervisor {
namespace {

constexpr std::string_view kFailed = "cannot keep the undo data";

}  // namespace

Journal::Journal(int sessionFolder)
    : file_(openIn(sessionFolder, kFile, O_WRONLY | O_CREAT | O_EXCL | O_APPEND)) {
  append(kHeader);
  // Syncing a file does not make its name last: this does, and the log's name with it.
  ipc::check(fsync(sessionFolder), kFailed);
  ipc::check(fsync(openIn(sessionFolder, "..", O_RDONLY | O_DIRECTORY).get()), kFailed);
}

void Journal::recordIntent(ipc::Change::Reader change) {
  ipc::Draft<ipc::JournalEntry> entry;
  entry->setIntent(change);
  append(entry.encode());
}

void Journal::recordOutcome(bool applied) {
  ipc::Draft<ipc::JournalEntry> entry;
  entry->setApplied(applied);
  append(entry.encode());
}

void Journal::sync() {
  ipc::check(fdatasync(file_.get()), kFailed);
}

void Journal::append(std::string_view bytes) {
  try {
    ipc::writeAll(file_.get(), bytes, kFailed);
    size_ += static_cast<off_t>(bytes.size());
  } catch (const std::system_error& error) {
    // Half an entry would hide all later ones. Not being able to remove it ends the session.
    if (ftruncate(file_.get(), size_) < 0) throw std::runtime_error(error.what());
    throw;
  }
}

}  // namespace supervisor
