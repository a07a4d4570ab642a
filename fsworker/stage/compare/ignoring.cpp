#include "fsworker/stage/compare/ignoring.h"

#include <algorithm>

#include "fsworker/paths/dependencies.h"
#include "ipc/bytes.h"

namespace fsworker {

std::string baseRules(const Stage& stage, const RelativePath& path) {
  const Record record = stage.recordOf(path);
  const bool isRead =
      record.kind == Record::Copied && S_ISREG(record.mode) && record.size <= IgnoreFile::kMaxSize;
  return isRead ? stage.baseOf(record).read() : "";
}

Ignoring::Ignoring(const Stage& stage, const ReviewNotes& notes,
                   ipc::ToReviewer::Terms::Reader terms)
    : stage_(stage), notes_(notes) {
  for (const auto path : terms.getNamed()) named_.push_back(RelativePath::parse(ipc::view(path)));
  for (std::string_view rest = ipc::view(terms.getSurvey().getTracked()); !rest.empty();) {
    tracked_.push_back(rest.substr(0, rest.find('\0')));
    rest.remove_prefix(std::min(tracked_.back().size() + 1, rest.size()));
  }
  for (const auto path : terms.getCommitted()) tracked_.push_back(ipc::view(path));
  if (!std::ranges::is_sorted(tracked_)) std::ranges::sort(tracked_);
  for (const auto file : terms.getSurvey().getIgnoreFiles()) {
    outer_.emplace(outer_.begin(), ipc::copy(file.getPrefix()),
                   IgnoreFile(ipc::view(file.getText())));
  }
}

std::optional<RelativePath> Ignoring::ignoredAt(const RelativePath& path, bool isFolder) {
  const Verdict verdict = judge(path, isFolder);
  return verdict.named || !verdict.ignoredAt || isTracked(path) ? std::nullopt : verdict.ignoredAt;
}

bool Ignoring::skips(const RelativePath& folder) {
  const auto liesBelow = [&](const RelativePath& path) { return folder.contains(path); };
  return ignoredAt(folder, true) && std::ranges::none_of(named_, liesBelow);
}

const Ignoring::Folder& Ignoring::folderAt(const RelativePath& path) {
  if (const auto known = folders_.find(path); known != folders_.end()) return known->second;
  const Verdict verdict = judge(path, true);
  Folder folder{verdict, IgnoreFile(verdict.ignoredAt ? "" : rulesIn(path))};
  return folders_.emplace(path, std::move(folder)).first->second;
}

Ignoring::Verdict Ignoring::judge(const RelativePath& path, bool isFolder) {
  if (path.isRoot()) return {};
  Verdict verdict = folderAt(path.parent()).verdict;
  if (!verdict.ignoredAt && ((isFolder && holdsPackages(path)) || matchesRule(path, isFolder))) {
    verdict.ignoredAt = path;
  }
  verdict.named |= verdict.ignoredAt && std::ranges::count(named_, path) > 0;
  return verdict;
}

bool Ignoring::matchesRule(const RelativePath& path, bool isFolder) {
  for (RelativePath folder = path; !folder.isRoot();) {
    folder = folder.parent();
    const std::string_view below =
        path.text().substr(folder.isRoot() ? 0 : folder.text().size() + 1);
    if (const auto ignored = folderAt(folder).rules.ignores(below, isFolder)) return *ignored;
  }
  for (const auto& [prefix, rules] : outer_) {
    if (const auto ignored = rules.ignores(prefix + std::string(path.text()), isFolder)) {
      return *ignored;
    }
  }
  return false;
}

bool Ignoring::holdsPackages(const RelativePath& folder) const {
  return isDependencyFolder(folder.name()) && !isTracked(folder);
}

// Or whether it holds something that is.
bool Ignoring::isTracked(const RelativePath& path) const {
  const std::string folder = std::string(path.text()) + '/';
  const auto below = std::ranges::lower_bound(tracked_, folder);
  return (below != tracked_.end() && below->starts_with(folder)) ||
         std::ranges::binary_search(tracked_, path.text());
}

std::string Ignoring::rulesIn(const RelativePath& folder) const {
  const RelativePath path = folder / IgnoreFile::kName;
  const auto first = notes_.firstRules.find(path.text());
  return first != notes_.firstRules.end() ? first->second : baseRules(stage_, path);
}

}  // namespace fsworker
