// Finds what an agent has changed, by walking the upper layer beside the records.

#include <fcntl.h>

#include <algorithm>

#include "fsworker/paths/files.h"
#include "fsworker/stage/editor.h"
#include "fsworker/stage/stage.h"
#include "policy/hidden_names.h"
#include "policy/letter_case.h"

namespace fsworker {
namespace {

using Status = std::optional<struct stat>;

struct Comparison {
  // `upper` is unset for a folder that is gone.
  void compareFolder(const RelativePath& folder, const ipc::Fd& upper, bool showsLower) const {
    for (const auto& [name, status] : entriesOf(folder, upper, showsLower)) {
      const RelativePath path = folder / name;
      const Record record = stage.recordOf(path);
      const bool isLower = record.kind == Record::Linked || record.kind == Record::Mirrored;
      if (!status && isLower && showsLower) continue;
      const Status now = status && isWhiteout(*status) ? std::nullopt : status;
      const bool isRead = unhindered([&] {
        compare({path, record, now}, upper, showsLower);
        return true;
      });
      if (!isRead) visit({path, record, now, true});
    }
  }

  // Every name that the upper layer has, or that the stage was given, but for untouched copies.
  std::map<std::string, Status> entriesOf(const RelativePath& folder, const ipc::Fd& upper,
                                          bool showsLower) const {
    const Manifest::Records& records = stage.manifest().in(folder);
    const std::vector<std::string> names = upper ? namesIn(upper) : std::vector<std::string>();
    std::map<std::string, Status> entries;
    for (const std::string& name : names) {
      const Status status = statusIn(upper, name);
      const auto known = records.find(name);
      const bool isUntouched = status && known != records.end() && known->second.isUpperFile() &&
                               Stamp::of(*status) == known->second.staged;
      if (!isUntouched) entries.emplace_hint(entries.end(), name, status);
    }
    const auto addIfMissing = [&](const std::string& name) {
      if (!std::ranges::binary_search(names, name)) entries.emplace(name, std::nullopt);
    };
    for (const auto& [name, record] : records) {
      if (record.wasSeen()) addIfMissing(name);
    }
    if (!showsLower && stage.manifest().of(folder).kind == Record::Mirrored) {
      const ipc::Fd lower = openBeneath(stage.layers().lower(), folder, O_RDONLY | O_DIRECTORY);
      std::ranges::for_each(namesIn(lower), addIfMissing);
    }
    if (folder.isRoot()) entries.erase(Editor::kSpare);
    return entries;
  }

  void compare(const Difference& it, const ipc::Fd& parent, bool showsLower) const {
    const bool isFolder = it.now && S_ISDIR(it.now->st_mode);
    if (isFolder ? !it.base.isFolder() : !isUnchanged(it)) visit(it);
    if (!isFolder && !it.base.isFolder()) return;
    if (policy::isReservedName(policy::foldCase(it.path.name())) || !enters(it.path)) return;
    if (!isWithinReach(it.path)) return visit({it.path, it.base, it.now, true});
    const ipc::Fd upper = isFolder ? openFolder(parent, nameOf(it.path)) : ipc::Fd();
    compareFolder(it.path, upper, isFolder && showsLower && !isOpaque(upper));
  }

  bool isUnchanged(const Difference& it) const {
    if (!it.now || !it.base.wasSeen()) return !it.now && !it.base.wasSeen();
    if (Stamp::of(*it.now) == it.base.staged) return true;
    if ((it.now->st_mode & kStagedModeBits) != it.base.mode) return false;
    if (it.base.kind == Record::Large) return false;
    if (it.base.kind == Record::Copied)
      return stage.contentOf(it.path).equals(stage.baseOf(it.base));
    const Opened linked = Opened::beneath(stage.layers().lower(), it.path);
    return Stamp::of(linked.status).hasSizeAndTimeOf(it.base.project) &&
           stage.contentOf(it.path).equals(linked.bytes);
  }

  const Stage& stage;
  const std::function<bool(const RelativePath&)>& enters;
  const std::function<void(const Difference&)>& visit;
};

}  // namespace

void Stage::forEachDifference(const std::function<bool(const RelativePath&)>& enters,
                              const std::function<void(const Difference&)>& visit,
                              const RelativePath& from) const {
  const bool isRead = unhindered([&] {
    const bool showsLower = !statusBeneath(layers_.lower(), from) || layers_.showsLower(from);
    const ipc::Fd upper = openBeneath(layers_.upper(), from, O_RDONLY | O_DIRECTORY);
    Comparison{*this, enters, visit}.compareFolder(from, upper, showsLower);
    return true;
  });
  if (!isRead) visit({from, recordOf(from), statusOf(layers_.upper()), true});
}

}  // namespace fsworker
