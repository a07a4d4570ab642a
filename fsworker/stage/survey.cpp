#include "fsworker/stage/survey.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "fsworker/paths/dependencies.h"
#include "fsworker/paths/files.h"

namespace fsworker {
namespace {

bool isCurrent(const Record& record, const struct stat& status) {
  const Stamp now = Stamp::of(status);
  if (record.kind == Record::Copied) return now == record.project;
  const bool isSame = now.isFileOf(record.project);
  if (record.kind == Record::Linked || record.kind == Record::Large) {
    return isSame && (status.st_mode & kStagedModeBits) == record.mode;
  }
  return record.kind == Record::LeftOut && isSame && !record.reason.empty() &&
         record.reason != kUnreadable;
}

}  // namespace

/// One thread's look at one folder.
struct Survey::Visit {
  void run() {
    const ipc::Fd fd = openBeneath(terms.project, folder.path, O_RDONLY | O_DIRECTORY);
    if (!folder.only.empty()) return examine(fd, folder.only);
    Record own = terms.manifest.of(folder.path);
    const struct stat status = statusOf(fd);
    if (own.project == Stamp::of(status) && !terms.doubtsAll) {
      for (const auto& [name, record] : records) examine(fd, name, &record);
      return examine(fd, ".git");
    }
    own.project = Stamp::ofSettled(status);
    const std::vector<std::string> names = namesIn(fd);
    for (const std::string& name : names) examine(fd, name);
    for (const auto& [name, record] : records) {
      if (!std::ranges::binary_search(names, name)) examine(fd, name, &record);
    }
    if (found.tasks.empty() && own.kind == Record::Folder && !folder.path.isRoot()) {
      found.complete.emplace_back(folder.path, own);
    }
  }

  void examine(const ipc::Fd& fd, const std::string& name) {
    const auto known = records.find(name);
    examine(fd, name, known == records.end() ? nullptr : &known->second);
  }

  void examine(const ipc::Fd& fd, const std::string& name, const Record* known) {
    const auto status = statusIn(fd, name);
    // A file with stand-ins for its name's sake is hidden under any other name.
    if (status && known != nullptr && known->kind == Record::Copied && !known->reason.empty() &&
        !standingOf(folder.path / name).visible(false)) {
      terms.sieve.remember(terms.project, folder.path / name, *status);
    }
    if (known == nullptr ? !status : status && !terms.doubtsAll && isCurrent(*known, *status))
      return;
    Task task{.path = folder.path / name,
              .old = known == nullptr ? Record() : *known,
              .inPackages = folder.inPackages};
    if (name == ".git" && !folder.path.isRoot() && !folder.inPackages) {
      found.nested.emplace_back(folder.path.text());
    }
    if (Sieve::isReserved(task.path)) return;
    if (status && typeOf(status->st_mode) != ipc::NodeType::ABSENT) {
      task.status = *status;
      judge(fd, task);
    }
    const bool isSettled = task.wanted == task.old.kind && task.reason == task.old.reason &&
                           (task.wanted == Record::None || task.wanted == Record::Folder ||
                            task.wanted == Record::LeftOut);
    if (!isSettled) found.tasks.push_back(std::move(task));
  }

  void judge(const ipc::Fd& fd, Task& task) {
    const bool isFolder = S_ISDIR(task.status.st_mode);
    const bool isTrusted = task.old.kind == Record::Folder && isFolder && !terms.doubtsAll;
    if (!isTrusted && !standingOf(task.path).visible(isFolder)) {
      terms.sieve.remember(terms.project, task.path, task.status);
      judgeHidden(task);
    } else if (!isFolder) {
      const bool isBulk = isLarge(task.status) && task.old.kind != Record::Copied;
      const Record::Kind asBulk = isWorthLinking(task.status) ? Record::Linked : Record::Large;
      task.wanted = isBulk ? asBulk : Record::Copied;
    } else if (task.old.kind != Record::Folder && !canEnter(fd, task.path)) {
      task.wanted = Record::LeftOut;
      task.reason = kUnreadable;
    } else if (task.old.kind != Record::Folder && !folder.inPackages &&
               isDependencyFolder(task.path.name())) {
      task.wanted = Record::Mirrored;
    } else {
      task.wanted = Record::Folder;
      inner.push_back({task.path, folder.inPackages || task.old.holdsPackages});
    }
  }

  void judgeHidden(Task& task) const {
    const bool isSmallFile = S_ISREG(task.status.st_mode) && !isLarge(task.status);
    task.isTracked = task.old.isTracked;
    task.treatment = isSmallFile && !folder.inPackages ? terms.sieve.treatmentOf(task.path, false)
                                                       : Treatment::Hidden;
    task.wanted = task.treatment == Treatment::Hidden ? Record::LeftOut : Record::Copied;
  }

  static bool canEnter(const ipc::Fd& fd, const RelativePath& path) {
    return isWithinReach(path) && faccessat(fd.get(), nameOf(path).c_str(), R_OK | X_OK, 0) == 0;
  }

  policy::Standing standingOf(const RelativePath& path) {
    if (!standing) standing = terms.sieve.standingOf(folder.path, folder.inPackages);
    return terms.sieve.standingOf(path, *standing, folder.inPackages);
  }

  const Terms& terms;
  Folder folder;
  const Manifest::Records& records = terms.manifest.in(folder.path);
  /// The folder's, which most visits never need.
  std::optional<policy::Standing> standing;
  std::vector<Folder> inner;
  Findings found;
};

void Survey::add(const RelativePath& path) {
  if (path.isRoot()) return enter(path, false);
  const Record parent = terms_.manifest.of(path.parent());
  if (parent.kind != Record::Folder) return;
  waiting_.push_back({path.parent(), parent.holdsPackages, nameOf(path)});
}

void Survey::enter(const RelativePath& folder, bool inPackages) {
  waiting_.push_back({folder, inPackages});
}

Survey::Findings Survey::walk() {
  terms_.team.runOnAll([this] { work(); });
  return std::exchange(findings_, {});
}

void Survey::work() {
  std::unique_lock lock(mutex_);
  for (;;) {
    changed_.wait(lock, [this] { return !waiting_.empty() || busy_ == 0; });
    if (waiting_.empty()) return;
    Visit visit{terms_, std::move(waiting_.back())};
    waiting_.pop_back();
    if (terms_.onFolder && visit.folder.only.empty()) terms_.onFolder(visit.folder.path);
    ++busy_;
    lock.unlock();
    std::exception_ptr failure;
    try {
      // A folder that has just gone, or been closed, stays as the stage has it.
      unhindered([&] {
        visit.run();
        return true;
      });
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    --busy_;
    changed_.notify_all();
    if (failure) std::rethrow_exception(failure);
    std::ranges::move(visit.inner, std::back_inserter(waiting_));
    std::ranges::move(visit.found.tasks, std::back_inserter(findings_.tasks));
    std::ranges::move(visit.found.complete, std::back_inserter(findings_.complete));
    std::ranges::move(visit.found.nested, std::back_inserter(findings_.nested));
  }
}

}  // namespace fsworker
