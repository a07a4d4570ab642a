#include "fsworker/stage/refresh.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "fsworker/paths/files.h"
#include "fsworker/stage/editor.h"
#include "fsworker/stage/followed.h"

namespace fsworker {
namespace {

// Threads that take this many at a time mostly work in different folders, and share no lock.
constexpr size_t kFilesInTurn = 32;

timespec preciseNow() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  return now;
}

Record leftOut(const struct stat& status, std::string reason) {
  return {.kind = Record::LeftOut,
          .mode = status.st_mode & kStagedModeBits,
          .project = Stamp::of(status),
          .reason = std::move(reason)};
}

bool bringsCopy(const Task& task) {
  return task.wanted == Record::Copied || task.wanted == Record::Large;
}

// Only if the rules have changed is there a task for such a file.
bool isCurrentLarge(const Task& task) {
  return task.old.kind == Record::Large && task.wanted == Record::Large &&
         Stamp::of(task.status).isFileOf(task.old.project) &&
         (task.status.st_mode & kStagedModeBits) == task.old.mode;
}

class Refresh {
 public:
  Refresh(const Stage& stage, const Survey::Terms& terms, const Start* start)
      : layers_(stage.layers()),
        manifest_(stage.manifest()),
        unsynced_(stage.unsynced()),
        terms_(terms),
        start_(start) {}

  Refreshed run(std::vector<Task> tasks) {
    if (start_ != nullptr) clearLeftOver();
    announce(tasks);
    std::vector<Task> files;
    std::vector<RelativePath> mirrors;
    for (Task& task : tasks) {
      if (!unhindered([&] { return clearWay(task); })) {
        result_.behind.emplace_back(task.path.text());
        continue;
      }
      if (task.wanted == Record::Mirrored) mirrors.push_back(task.path);
      if (bringsCopy(task) || task.wanted == Record::Linked) files.push_back(std::move(task));
    }
    isFirst() ? bringAtOnce(files) : bringInOrder(files);
    for (const RelativePath& path : mirrors) mirror(path);
    if (bulk() != nullptr) unsynced_.add(bulk()->takeCopies());
    return std::move(result_);
  }

 private:
  bool isFirst() const { return start_ != nullptr && start_->isFirst; }
  const Bulk* bulk() const { return start_ == nullptr ? nullptr : start_->bulk; }

  // A stager that was killed may have left it, and the agent would commit it.
  void clearLeftOver() {
    unhindered([this] {
      editor_.setAside(RelativePath() / Editor::kSpare);
      return true;
    });
  }

  void advance(uint64_t total) {
    if (start_ != nullptr) start_->onProgress(++done_, total);
  }

  void announce(const std::vector<Task>& tasks) const {
    std::vector<RelativePath> paths;
    for (const Task& task : tasks) {
      const auto isIdle = [&] {
        return task.old.isFolder() || editor_.holdsBase(task.path, task.old);
      };
      if (bringsCopy(task) && (isFirst() || unhindered(isIdle))) paths.push_back(task.path);
    }
    unsynced_.add(paths);
  }

  // Does all but bring files, and returns whether the task goes on.
  bool clearWay(Task& task) {
    if (manifest_.of(task.path.parent()).kind != Record::Folder) return false;
    if (task.old.wasSeen() && !takeBackOld(task)) return false;
    if (!task.old.wasSeen() && !isFirst()) removeLower(task.path);
    if (task.old.kind == Record::LeftOut && task.wanted != Record::LeftOut)
      dropMountPoint(task.path);
    if (task.wanted == Record::None) manifest_.forget(task.path);
    if (task.wanted == Record::LeftOut) manifest_.set(task.path, leftOut(task.status, task.reason));
    if (task.wanted != Record::Folder) return true;
    return editor_.makeFolder(task.path, {.kind = Record::Folder,
                                          .mode = task.status.st_mode & kStagedModeBits,
                                          .holdsPackages = task.inPackages});
  }

  // A --mount of a hidden file leaves an empty one, which no review shows and which would cover it.
  void dropMountPoint(const RelativePath& path) const {
    const auto own = statusBeneath(layers_.upper(), path);
    if (start_ == nullptr || !own || !S_ISREG(own->st_mode) || own->st_size > 0) return;
    unlinkat(findBeneath(layers_.tree(), path.parent(), O_PATH).get(), nameOf(path).c_str(), 0);
  }

  bool takeBackOld(Task& task) {
    const bool isHidden = task.wanted == Record::LeftOut && task.reason != kUnreadable;
    // The agent has seen it anyway, and git inside would take its absence for a deletion.
    if (isHidden && start_ == nullptr) return false;
    const bool exposes = terms_.doubtsAll && holdsSecret(task);
    if (!exposes && isCurrentLarge(task)) return true;
    const bool hasNoBase = task.old.kind == Record::Linked || task.old.kind == Record::Large;
    if (!exposes && hasNoBase && task.wanted != Record::None && !isHidden &&
        !(task.old.kind == Record::Linked ? layers_.showsLower(task.path)
                                          : editor_.holdsBase(task.path, task.old))) {
      return false;
    }
    if (!exposes && task.wanted == task.old.kind && !hasNoBase) return true;
    task.old = {};
    return withdraw(task.path, isHidden || exposes);
  }

  // One that an earlier start allowed, or that an earlier release could not tell.
  bool holdsSecret(const Task& task) const {
    if (!task.isScanned() || task.old.isFolder()) return false;
    const ipc::Fd& layer = task.old.kind == Record::Large ? layers_.upper() : layers_.lower();
    const Extent given = task.old.kind == Record::Copied ? manifest_.bases().of(task.old)
                                                         : Opened::beneath(layer, task.path).bytes;
    return terms_.sieve.findsSecretIn(task.path, task.old.isTracked, given);
  }

  void removeLower(const RelativePath& path) const {
    if (bulk() != nullptr) bulk()->remove(path);
  }

  // Takes out of the stage what it was given. What the agent has changed stays, unless `isHidden`.
  bool withdraw(const RelativePath& path, bool isHidden) {
    const Record record = manifest_.of(path);
    if (record.kind == Record::Folder) return withdrawFolder(path, isHidden);
    // Only a start could bring its successor.
    if (record.kind == Record::Large && start_ == nullptr) return false;
    const auto own = statusBeneath(layers_.upper(), path);
    const bool isThere = own && !isWhiteout(*own);
    if (record.kind == Record::Linked || record.kind == Record::Mirrored) {
      if (bulk() == nullptr || (isThere && !isHidden && !record.isFolder())) return false;
    } else if (record.isUpperFile() && isThere && editor_.holdsBase(path, record)) {
      removeLower(path);
      return swapIn(path, {}, {});
    } else if (record.isUpperFile() && isThere && !isHidden) {
      return false;
    }
    if (isThere && isHidden && record.wasSeen()) setAside(path);
    removeLower(path);
    manifest_.forget(path);
    return true;
  }

  bool withdrawFolder(const RelativePath& path, bool isHidden) {
    bool isEmpty = true;
    for (const auto& [name, record] : Manifest::Records(manifest_.in(path))) {
      isEmpty &= unhindered([&, &name = name] { return withdraw(path / name, isHidden); });
    }
    if (!isEmpty && isHidden) {
      throw std::runtime_error(fmt::format(
          "{} is to be hidden, but the agent has locked a part of it; discard it", path.text()));
    }
    // Nothing of a repository is left but the stage's .git, which may be in use or hold commits.
    const bool isHusk = isEmpty && statusBeneath(layers_.upper(), path / ".git");
    if (!isEmpty || (isHusk && start_ == nullptr)) return false;
    removeLower(path);
    if (isHusk && !isHidden) setAside(path / ".git");
    // Unless it is hidden, it stays as a folder of the agent's if that has put something in it.
    const ipc::Fd parent = findBeneath(layers_.tree(), path.parent(), O_PATH);
    if (parent && unlinkat(parent.get(), nameOf(path).c_str(), AT_REMOVEDIR) < 0 &&
        errno == ENOTEMPTY && isHidden) {
      setAside(path);
    }
    manifest_.forget(path);
    return true;
  }

  // Each in a batch of its own, since a folder may follow a file that was in it.
  void setAside(const RelativePath& path) {
    Editor(layers_, manifest_, batch_ / std::to_string(result_.setAside.size())).setAside(path);
    result_.setAside.emplace_back(path.text());
  }

  std::optional<Opened> read(const Task& task) const try {
    return Opened::beneath(terms_.project, task.path);
  } catch (const std::system_error& error) {
    if (!isObstacle(error)) throw;
    return std::nullopt;
  }

  // Scans the file, and stores its base if it is to have one, or its copy if it is Large.
  Record take(const Task& task, const std::optional<Opened>& content) const {
    if (!content) return leftOut(task.status, kUnreadable);
    Record record{task.wanted, content->status.st_mode & kStagedModeBits};
    std::string reason;
    const auto admits = task.isScanned() ? terms_.sieve.scanner(task.path, reason) : nullptr;
    if (task.wanted == Record::Linked) {
      record.project = Stamp::of(content->status);
      if (admits) content->bytes.forEachPiece(admits);
      return reason.empty() ? record : leftOut(content->status, reason);
    }
    if (task.wanted == Record::Large) {
      // The first copy has several threads, and they cannot share the draft.
      const ipc::Fd folder = isFirst() ? openBeneath(layers_.upper(), task.path.parent(), O_PATH)
                                       : openAt(layers_.data(), ".", O_PATH);
      const std::string name = isFirst() ? nameOf(task.path) : Editor::kDraft;
      removeIn(folder, name);
      record.project = Stamp::of(content->status);
      record.staged = Stamp::of(
          Editor::create(folder, name, record, content->bytes, content->status.st_mtim, admits));
      if (reason.empty()) return record;
      removeIn(folder, name);
      return leftOut(content->status, reason);
    }
    record.project = Stamp::ofSettled(content->status);
    record.isTracked = task.isTracked;
    const bool isOrdinary = task.treatment == Treatment::Source;
    if (isOrdinary && manifest_.bases().store(content->bytes, record, admits)) return record;
    if (!S_ISREG(record.mode) || content->bytes.size >= kMaxVeiled) {
      return leftOut(content->status, reason);
    }
    const std::string bytes = content->bytes.read();
    const Veil veil = terms_.sieve.veilOver(task.path, task.isTracked, bytes);
    if (veil.withholds) return leftOut(content->status, veil.cause);
    manifest_.bases().store(Extent::holding(veil.replaces() ? veil.shown : bytes), record);
    record.reason = veil.cause;
    return record;
  }

  void link(const RelativePath& path, const Record& record) {
    bulk()->link(path);
    const auto linked = statusBeneath(layers_.lower(), path);
    if (!linked || !Stamp::of(*linked).hasSizeAndTimeOf(record.project)) return removeLower(path);
    editor_.uncover(path);
    manifest_.set(path, record);
  }

  // No agent has been here, and a stage that is cut short now is made anew.
  void bringAtOnce(const std::vector<Task>& files) {
    std::atomic<size_t> next = 0;
    std::mutex mutex;
    const auto bring = [&](const Task& task) {
      const std::optional<Opened> content = read(task);
      Record record = take(task, content);
      if (record.kind == Record::Copied) {
        const ipc::Fd parent = openBeneath(layers_.upper(), task.path.parent(), O_PATH);
        record.staged =
            Stamp::of(Editor::create(parent, nameOf(task.path), record,
                                     manifest_.bases().of(record), content->status.st_mtim));
      }
      const std::lock_guard lock(mutex);
      record.kind == Record::Linked ? link(task.path, record) : manifest_.set(task.path, record);
      advance(files.size());
      return true;
    };
    terms_.team.runOnAll([&] {
      for (size_t i = 0; (i = next.fetch_add(kFilesInTurn)) < files.size();) {
        for (const size_t end = std::min(i + kFilesInTurn, files.size()); i < end; ++i) {
          unhindered([&] { return bring(files[i]); });
        }
      }
    });
  }

  // A file that replaces another gets the present time, or it could seem older than what the agent
  // has built from the other. Oldest first, so that they keep their order among themselves.
  void bringInOrder(std::vector<Task>& files) {
    std::ranges::sort(files, {}, [](const Task& task) { return Stamp::of(task.status).modified; });
    for (const Task& task : files) {
      if (!unhindered([&] { return bringAgain(task); })) {
        result_.behind.emplace_back(task.path.text());
      }
      advance(files.size());
    }
  }

  // Whether the stage now has the project's version, or is not to have it.
  bool bringAgain(const Task& task) {
    if (isCurrentLarge(task)) return true;
    const std::optional<Opened> content = read(task);
    // A secret that the agent has written itself stays as it is.
    if (content && task.old.kind == Record::Copied && isBase(*content, task.old)) {
      Record record = task.old;
      record.project = Stamp::ofSettled(content->status);
      record.isTracked = task.isTracked;
      manifest_.set(task.path, record);
      return true;
    }
    const auto parent = layers_.statusOf(task.path.parent());
    if (!parent || !S_ISDIR(parent->st_mode)) return false;
    const bool isIdle = editor_.holdsBase(task.path, task.old);
    if (!isIdle && task.wanted != Record::Copied) return false;
    const Record record = take(task, content);
    if (record.kind == Record::Copied) return renew(task, record, isIdle, content.value());
    if (!isIdle) return false;
    if (record.kind == Record::Large) return editor_.replace(task.path, record, {});
    if (record.kind == Record::Linked) {
      link(task.path, record);
    } else if (!task.old.wasSeen() || (start_ != nullptr && withdraw(task.path, false))) {
      manifest_.set(task.path, record);
    }
    return true;
  }

  bool renew(const Task& task, Record next, bool isIdle, const Opened& content) {
    // The buyer has changed only what stand-ins hide, or both sides have made the same change.
    const bool isKnown =
        (task.old.kind == Record::Copied && task.old.mode == next.mode &&
         manifest_.bases().of(next).equals(manifest_.bases().of(task.old))) ||
        (!isIdle && unhindered([&] { return isBase(layers_.contentOf(task.path), next); }));
    if (isKnown) {
      manifest_.set(task.path, next);
      return true;
    }
    if (isIdle) {
      return swapIn(task.path, std::move(next),
                    task.old.wasSeen() ? preciseNow() : content.status.st_mtim);
    }
    manifest_.bases().release(next);
    return false;
  }

  // Under a live agent, a save that cannot be kept stays out of the stage.
  bool swapIn(const RelativePath& path, Record next, const timespec& modified) {
    const auto bytesOf = [this](const Record& it) {
      return manifest_.bases().of(it.kind == Record::Copied && S_ISREG(it.mode) ? it : Record());
    };
    try {
      if (start_ == nullptr)
        keepFollowed(layers_, path, bytesOf(manifest_.of(path)), bytesOf(next));
    } catch (const std::system_error&) {
      manifest_.bases().release(next);
      throw;
    }
    return editor_.replace(path, std::move(next), modified);
  }

  bool isBase(const Opened& content, const Record& record) const {
    return (content.status.st_mode & kStagedModeBits) == record.mode &&
           content.bytes.equals(manifest_.bases().of(record));
  }

  void mirror(const RelativePath& path) {
    unhindered([&] {
      if (manifest_.of(path).kind != Record::Mirrored) editor_.uncover(path);
      bulk()->mirror(
          path, {manifest_, terms_.sieve, terms_.team, terms_.doubtsAll, [this] { advance(0); }});
      return true;
    });
  }

  Layers& layers_;
  Manifest& manifest_;
  const Unsynced unsynced_;
  const Survey::Terms& terms_;
  const Start* start_;
  const RelativePath batch_ = Editor::newAside();
  Editor editor_{layers_, manifest_, batch_};
  uint64_t done_ = 0;
  Refreshed result_;
};

}  // namespace

Refreshed refresh(const Stage& stage, const Survey::Terms& terms, Survey::Findings plan,
                  const Start* start) {
  for (const auto& [path, record] : plan.complete) stage.manifest().set(path, record);
  return Refresh(stage, terms, start).run(std::move(plan.tasks));
}

}  // namespace fsworker
