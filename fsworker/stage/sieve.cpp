#include "fsworker/stage/sieve.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "fsworker/paths/dependencies.h"
#include "fsworker/paths/refusals.h"
#include "fsworker/stage/editor.h"
#include "policy/hidden_names.h"
#include "policy/letter_case.h"
#include "policy/scan/secrets.h"

namespace fsworker {
namespace {

// Each piece of a large file is scanned with this much of the one before, which holds any key.
constexpr size_t kOverlap = size_t{64} << 10;
constexpr int kMaxLinks = 40;

bool hasSecondName(const struct stat& status) {
  return S_ISREG(status.st_mode) && status.st_nlink > 1;
}

// The path itself, or a folder above it.
std::optional<RelativePath> firstLinkIn(const ipc::Fd& project, const RelativePath& path) {
  RelativePath step;
  for (const std::string_view name : path.components()) {
    const auto status = statusBeneath(project, step = step / name);
    if (status && S_ISLNK(status->st_mode)) return step;
  }
  return std::nullopt;
}

}  // namespace

Sieve::Sieve(const StageRules& rules, policy::HostPaths host)
    : treatments_(rules.exclude, rules.allow),
      standInKey_(rules.standInKey),
      host_(std::move(host)) {}

bool Sieve::isReserved(const RelativePath& path) {
  return path.text() == Editor::kSpare || policy::isReservedName(policy::foldCase(path.name()));
}

policy::Standing Sieve::standingOf(const RelativePath& path, bool inPackages) const {
  if (path.isRoot()) return {};
  return standingOf(path, standingOf(path.parent(), inPackages), inPackages);
}

// Packages are full of certificates and test keys that they need.
policy::Standing Sieve::standingOf(const RelativePath& path, const policy::Standing& parent,
                                   bool inPackages) const {
  const bool isSpared =
      inPackages && !parent.hidden && isPackagesOwn(path) && !treatments_.excludes(path);
  return isSpared ? parent : treatments_.access().standingForCommands(path, parent);
}

void Sieve::remember(const ipc::Fd& project, const RelativePath& path, const struct stat& status) {
  const std::lock_guard lock(mutex_);
  if (S_ISREG(status.st_mode)) hiddenFiles_.emplace(status.st_dev, status.st_ino);
  if (S_ISDIR(status.st_mode) && hiddenFolders_.insert(path).second) {
    project_ = &project;
    areFoldersListed_ = false;
  }
  if (!S_ISLNK(status.st_mode)) return;
  // It ends at a target that is outside the project.
  succeeds([&] {
    RelativePath place = path;
    for (int links = 0; links < kMaxLinks; ++links) {
      const std::optional<RelativePath> link = firstLinkIn(project, place);
      if (!link) return;
      const std::string text = Opened::beneath(project, *link).bytes.read();
      const std::string_view rest = place.text().substr(link->text().size());
      const std::string folder =
          text.starts_with('/') ? "" : fmt::format("{}/", link->parent().text());
      place = RelativePath::parse(fmt::format("{}{}{}", folder, text, rest), host_);
      if (!place.contains(path)) hiddenTargets_.insert(place);
    }
  });
}

void Sieve::doubtFolders() {
  const std::lock_guard lock(mutex_);
  areFoldersListed_ = false;
}

void Sieve::listLinkedIn(const RelativePath& folder) const {
  unhindered([&] {
    const ipc::Fd opened = openBeneath(*project_, folder, O_RDONLY | O_DIRECTORY);
    for (const std::string& name : namesIn(opened)) {
      const auto status = statusIn(opened, name);
      if (!status) continue;
      if (S_ISDIR(status->st_mode) && isWithinReach(folder)) listLinkedIn(folder / name);
      if (hasSecondName(*status)) hiddenFiles_.emplace(status->st_dev, status->st_ino);
    }
    return true;
  });
}

bool Sieve::isOtherName(const RelativePath& path, const struct stat& status) const {
  const std::lock_guard lock(mutex_);
  if (hasSecondName(status) && !std::exchange(areFoldersListed_, true)) {
    for (const RelativePath& folder : hiddenFolders_) listLinkedIn(folder);
  }
  const auto holds = [&](const RelativePath& target) { return target.contains(path); };
  const bool isLinked =
      hasSecondName(status) && hiddenFiles_.contains({status.st_dev, status.st_ino});
  return (isLinked || std::ranges::any_of(hiddenTargets_, holds)) &&
         !treatments_.access().allows(path);
}

Admits Sieve::scanner(const RelativePath& path, std::string& reason) const {
  return [this, &path, &reason, window = std::string(),
          lines = size_t{0}](std::string_view piece) mutable {
    if (window.size() > kOverlap) {
      const std::string_view passed(window.data(), (window.size() - kOverlap) & ~size_t{1});
      lines += std::ranges::count(passed, '\n');
      window.erase(0, passed.size());
    }
    const std::vector<policy::Secret> found = policy::findSecrets(window += piece, 1);
    if (found.empty() || treatments_.access().allows(path)) return true;
    reason = fmt::format("{}, line {}", found.front().rule, lines + found.front().line);
    return false;
  };
}

Veil Sieve::veilOver(const RelativePath& file, bool isTracked, std::string_view bytes) const {
  const Treatment treatment = treatmentOf(file, isTracked);
  return Veil::over(bytes, treatment == Treatment::Hidden ? Treatment::Source : treatment,
                    standInKey_);
}

bool Sieve::findsSecretIn(const RelativePath& path, bool isTracked, const Extent& bytes) const {
  if (bytes.size < kMaxVeiled) return !veilOver(path, isTracked, bytes.read()).cause.empty();
  std::string reason;
  bytes.forEachPiece(scanner(path, reason));
  return !reason.empty();
}

}  // namespace fsworker
