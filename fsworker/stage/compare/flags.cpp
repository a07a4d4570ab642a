#include "fsworker/stage/compare/flags.h"

#include <fmt/core.h>

#include <algorithm>
#include <ctime>

#include "fsworker/paths/refusals.h"
#include "ipc/bytes.h"
#include "policy/lines.h"
#include "policy/risk/risk.h"

namespace fsworker {
namespace {

constexpr int kMaxLinks = 40;
constexpr size_t kMaxNames = 64;
constexpr size_t kScoredAtOnce = size_t{1} << 20;

// For bytes that are not at hand. It is no JSON, so no part of a file passes for unchanged.
constexpr std::string_view kUnknown = "?";

std::string_view bytesOf(const Version& version) {
  return version.isLarge() ? kUnknown : std::string_view(version.bytes);
}

std::string describe(const policy::Risk& risk) {
  if (risk.score < policy::kHighRisk) return "";
  return fmt::format("dangerous ({:.2f}), {}", risk.score, risk.reasons.front());
}

policy::Risk scoreAll(std::string_view path, bool executable, std::string_view bytes) {
  const policy::LineSpan all[] = {{0, bytes.size()}};
  return policy::scoreWrite(path, executable, bytes, all);
}

// Each part begins with the end of the one before, so that no command falls between two.
std::string scoreInParts(std::string_view path, bool executable, const Extent& content,
                         std::string_view hash) {
  std::string part;
  std::string found;
  const auto score = [&] {
    if (found.empty()) found = describe(scoreAll(path, executable, part));
    part.erase(0, part.size() - std::min(part.size(), kScoredAtOnce / 64));
  };
  const std::string scored = hashOf(content, [&](std::string_view piece) {
    if (part.append(piece).size() >= kScoredAtOnce) score();
  });
  if (scored != hash) throw std::system_error(EBUSY, std::generic_category());
  score();
  return found.empty() ? "" : found + " (counting within a part of this large file)";
}

std::optional<RelativePath> join(const RelativePath& folder, std::string_view below) {
  std::optional<RelativePath> path;
  succeeds([&] { path = RelativePath::parse(fmt::format("{}/{}", folder.text(), below)); });
  return path;
}

std::string_view restOf(const RelativePath& path, const RelativePath& above) {
  return path.text().substr(above.isRoot() ? 0 : above.text().size());
}

}  // namespace

Flags::Flags(const Stage& stage, const Workspace& project, ipc::ToReviewer::Terms::Reader terms)
    : stage_(stage), project_(project), terms_(terms) {
  const auto mayBeLink = [](const Record& it) {
    return it.kind == Record::LeftOut || (it.kind == Record::Copied && S_ISLNK(it.mode));
  };
  for (const auto& [path, record] : stage.manifest().allThat(mayBeLink)) {
    for (const std::string& target : targetsAt(path)) addLink(path, target);
  }
}

void Flags::addLink(const RelativePath& path, std::string_view target) {
  if (const auto destination = destinationOf(path, target)) links_.emplace(*destination, path);
}

std::vector<std::string> Flags::of(const Subject& subject) {
  const Version& after = subject.proposal.after;
  std::vector<std::string> flags = {danger(subject), hostUse(subject), damage(subject)};
  if (after.exists()) flags.push_back(posingAsRepository(subject.path));
  int budget = kMaxLinks;
  if (after.isLink()) flags.push_back(strayingOfLink(subject.path, after.bytes, budget));
  const auto isSecret = [&](const RelativePath& path) {
    const policy::Standing standing = project_.access.standing(path);
    return standing.hidden || standing.lifted;
  };
  if (isSecret(subject.path) || (subject.from != subject.path && isSecret(subject.from))) {
    flags.emplace_back("it has a secret's name, or one that is excluded");
  }
  std::erase(flags, "");
  return flags;
}

// Under a new name, or newly executable, old lines can mean something else.
std::string Flags::danger(const Subject& subject) const {
  const auto& [from, path, before, proposal] = subject;
  const Version& after = proposal.after;
  if (!after.isFile()) return "";
  const bool executable = (after.mode & S_IXUSR) != 0;
  const bool allIsNew =
      from != path || !before.isFile() || (executable && (before.mode & S_IXUSR) == 0);
  if (!allIsNew && after.hasContentOf(before)) return "";
  if (after.bytes.size() < after.size)
    return scoreInParts(path.text(), executable, stage_.contentOf(path), after.hash);
  if (allIsNew || proposal.edits.empty()) {
    return describe(scoreAll(path.text(), executable, after.bytes));
  }
  std::vector<policy::LineSpan> added;
  added.reserve(proposal.edits.size());
  for (const auto& [old, now] : proposal.edits) added.push_back({now.start, now.end});
  return describe(policy::scoreWrite(path.text(), executable, after.bytes, added));
}

// Nothing syncs what the agent writes, and this is what a power cut makes of that.
std::string Flags::damage(const Subject& subject) const {
  const Version& after = subject.proposal.after;
  if (!after.isFile() || after.size > 0 || subject.before.size == 0) return "";
  const auto staged = stage_.layers().statusOf(subject.path);
  timespec uptime{};
  clock_gettime(CLOCK_BOOTTIME, &uptime);
  const bool isSuspect =
      staged && staged->st_size == 0 && staged->st_mtime < time(nullptr) - uptime.tv_sec;
  return isSuspect ? "it was emptied before this machine started, perhaps by a power cut" : "";
}

std::string Flags::hostUse(const Subject& subject) const {
  const auto& [from, path, before, proposal] = subject;
  const Version& after = proposal.after;
  if (!before.isFile() && !before.isLink() && !after.isFile() && !after.isLink()) return "";
  std::string use = hostUseAt(path, from == path ? bytesOf(before) : "", bytesOf(after));
  if (use.empty() && from != path) use = hostUseAt(from, bytesOf(before), "");
  if (!use.empty() || !after.isLink()) return use;
  for (const auto file : terms_.getHostFiles()) {
    if (ipc::view(file.getPath()).starts_with(fmt::format("{}/", path.text()))) {
      return fmt::format("it leads to {}; {}", ipc::view(file.getPath()),
                         ipc::view(file.getWhat()));
    }
  }
  const auto destination = destinationOf(path, after.bytes);
  return destination ? hostUseThrough(path, *destination) : "";
}

std::string Flags::hostUseAt(const RelativePath& path, std::string_view before,
                             std::string_view after) const {
  for (const RelativePath& name : namesOf(path)) {
    const std::string alias = name == path ? "" : fmt::format(" (through {})", name.text());
    for (const auto file : terms_.getHostFiles()) {
      const auto place = join({}, ipc::view(file.getPath()));
      if (place && place->contains(name)) {
        return fmt::format("runs on the host: {}{}", ipc::view(file.getWhat()), alias);
      }
    }
    if (const auto what = policy::runsOnHost(name.text(), before, after)) {
      return fmt::format("runs on the host, as {}{}", *what, alias);
    }
  }
  return "";
}

// A link to a folder gives a second name to all that is there already.
std::string Flags::hostUseThrough(const RelativePath& name, const RelativePath& folder) const {
  for (const auto& [entry, record] : stage_.manifest().in(folder)) {
    const auto alias = join(name, entry);
    if (!alias) continue;
    const auto what = policy::runsOnHost(alias->text(), "", kUnknown);
    if (what && !policy::runsOnHost((folder / entry).text(), "", kUnknown)) {
      return fmt::format("runs on the host, as {} (through {})", *what, alias->text());
    }
    if (record.kind != Record::Folder) continue;
    if (std::string use = hostUseThrough(*alias, folder / entry); !use.empty()) return use;
  }
  return "";
}

// Git takes a folder for a bare repository by these names, and then obeys the config in it.
std::string Flags::posingAsRepository(const RelativePath& path) {
  for (RelativePath folder = path; !folder.isRoot();) {
    folder = folder.parent();
    const auto has = [&](std::string_view name) {
      const auto entry = join(folder, name);
      return entry && exists(*entry);
    };
    const auto [known, isNew] = posing_.emplace(folder, false);
    if (isNew) known->second = has("HEAD") && (has("commondir") || (has("objects") && has("refs")));
    if (known->second) return fmt::format("git would take {}/ for a repository", folder.text());
  }
  return "";
}

std::string Flags::strayingOfLink(const RelativePath& path, std::string_view target,
                                  int& budget) const {
  const auto destination = --budget < 0 ? std::nullopt : destinationOf(path, target);
  if (!destination) return "a link that may lead out of the project";
  RelativePath step;
  for (const std::string_view name : destination->components()) {
    step = step / name;
    for (std::string next : targetsAt(step)) {
      std::string straying = strayingOfLink(step, next.append(restOf(*destination, step)), budget);
      if (!straying.empty()) return straying;
    }
    if (stage_.recordOf(step).kind == Record::LeftOut) return "a link to something hidden";
  }
  return project_.access.standing(*destination).hidden ? "a link to something hidden" : "";
}

// By spelling alone. A ".." after a name could go anywhere, since that name may come to be a link.
std::optional<RelativePath> Flags::destinationOf(const RelativePath& link,
                                                 std::string_view target) const {
  const bool absolute = target.starts_with('/');
  const auto below = absolute ? project_.host.belowRoot(target) : std::string(target);
  if (!below) return std::nullopt;
  bool named = false;
  for (const std::string_view name : policy::splitPath(*below)) {
    if (named && name == "..") return std::nullopt;
    named |= name != "." && name != "..";
  }
  return join(absolute ? RelativePath() : link.parent(), *below);
}

std::vector<RelativePath> Flags::namesOf(const RelativePath& path) const {
  std::vector<RelativePath> names = {path};
  for (size_t i = 0; i < names.size() && !links_.empty(); ++i) {
    const RelativePath name = names[i];
    for (RelativePath above = name; !above.isRoot(); above = above.parent()) {
      for (auto [link, end] = links_.equal_range(above); link != end; ++link) {
        const auto alias = join(link->second, restOf(name, above));
        const bool fits = i == 0 || names.size() < kMaxNames;
        if (alias && fits) names.push_back(*alias);
      }
    }
  }
  return names;
}

std::vector<std::string> Flags::targetsAt(const RelativePath& path) const {
  std::vector<std::string> targets;
  succeeds([&] {
    const auto status = stage_.layers().statusOf(path);
    if (status && S_ISLNK(status->st_mode)) targets.push_back(stage_.contentOf(path).read());
  });
  succeeds([&] {
    const auto status = statusBeneath(project_.root, path);
    if (!status || !S_ISLNK(status->st_mode)) return;
    std::string target = Opened::beneath(project_.root, path).bytes.read();
    if (targets.empty() || targets.front() != target) targets.push_back(std::move(target));
  });
  return targets;
}

bool Flags::exists(const RelativePath& path) const {
  bool found = false;
  succeeds([&] { found = stage_.layers().statusOf(path) || statusBeneath(project_.root, path); });
  return found;
}

}  // namespace fsworker
