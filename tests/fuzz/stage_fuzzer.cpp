// KIND|TEXT: what review reads of a stage. Both sides' files, and the stage's own records.

#include <fcntl.h>
#include <fmt/format.h>
#include <kj/exception.h>

#include <charconv>
#include <set>

#include "fsworker/reader/line_changes.h"
#include "fsworker/stage/compare/merge.h"
#include "fsworker/stage/compare/notes.h"
#include "fsworker/stage/compare/renames.h"
#include "fsworker/stage/manifest.h"
#include "fsworker/veil/veil.h"
#include "policy/lines.h"
#include "policy/patch.h"
#include "tests/fuzz/target.h"
#include "tests/unit/support/scratch.h"

namespace fuzz {
namespace {

using namespace fsworker;
using policy::takeLine;

/// Applies hunks by their numbers alone, as strictly as `git apply`.
std::string patched(std::string_view before, std::string_view patch) {
  for (int header = 0; header < 4; ++header) require(!takeLine(patch).starts_with("@@"));
  std::string after;
  for (size_t passed = 0; !patch.empty();) {
    std::string_view line = takeLine(patch);
    if (line.starts_with("@@ -")) {
      size_t first = 0;
      const char* end = std::from_chars(line.begin() + 4, line.end(), first).ptr;
      const size_t skipped = std::string_view(end, 3) == ",0 " ? first : first - 1;
      require(skipped >= passed);
      for (; passed < skipped; ++passed) after += takeLine(before);
      continue;
    }
    if (patch.starts_with('\\')) takeLine(patch), line.remove_suffix(1);
    if (line[0] != '-') after += line.substr(1);
    if (line[0] != '+') require(takeLine(before) == line.substr(1)), ++passed;
  }
  return after.append(before);
}

void checkPatch(std::string_view path, std::string_view before, std::string_view after) {
  if (before == after) return;
  const std::vector<LineChange> changes = findLineChanges(before, after);
  require(policy::accountsFor(changes, before, after));
  const std::string patch =
      policy::renderPatch({path, S_IFREG, before, "1"}, {path, S_IFREG, after, "2"}, true, changes);
  if (!policy::looksBinary(before) && !policy::looksBinary(after)) {
    require(patched(before, patch) == after);
  }
}

void checkMerge(std::string_view text) {
  const auto [base, ours, theirs] = fields<3>(text);
  checkPatch(theirs, base, ours);
  require(Merge(base, ours, base).result() == ours && Merge(base, base, ours).result() == ours);
  require(!Merge(base, ours, ours).hasConflict() && Merge(base, ours, ours).result() == ours);

  const Merge merge(base, ours, theirs);
  const Merge mirrored(base, theirs, ours);
  std::vector<LineChange> changes;
  const std::string result = merge.result(&changes);
  require(policy::accountsFor(changes, theirs, result));
  require(merge.hasConflict() == mirrored.hasConflict());
  require(merge.hasConflict() || mirrored.result() == result);
  // Once all has landed, nothing of the agent's waits any more.
  require(merge.advancedBase(std::vector<bool>(changes.size(), true)) == ours);
}

void checkRenames(std::string_view text) {
  std::vector<RenameEnd> ends[2];
  for (size_t count = 0; const std::string_view bytes : fields<6>(text)) {
    ends[count++ % 2].push_back({bytes.substr(0, 1), fmt::format("f{}", bytes), bytes.empty(),
                                 [bytes] { return std::string(bytes); }});
  }
  std::set<size_t> taken[2];
  for (const Rename rename : findRenames(ends[0], ends[1])) {
    require(rename.gone < ends[0].size() && taken[0].insert(rename.gone).second);
    require(rename.come < ends[1].size() && taken[1].insert(rename.come).second);
  }
}

/// An `@` is the stand-in. No edit that is let through shows its value at the next read.
void checkEditAroundStandIn(std::string_view text) {
  static const std::string value = std::string("ghp") + "_q7Zr4Lm2vX9wK3bT8nYc5HdJ1sF6gA0eUpRi";
  // The fuzzer learns it from comparisons.
  if (text.find(value.substr(4, 4)) != text.npos) return;
  for (const Treatment it : {Treatment::Source, Treatment::Settings, Treatment::Environment}) {
    const Veil veil = Veil::over(fmt::format("a={}\n", value), it, "key");
    std::string edited;
    for (const char byte : text) {
      edited += byte == '@' ? veil.standIns.begin()->first : std::string(1, byte);
    }
    if (!objectionTo(edited, veil.shown, veil.standIns, it).empty()) continue;
    const std::string landed = policy::withValues(edited, veil.standIns).value();
    const Veil next = Veil::over(landed, it, "key");
    require(next.withholds || (next.replaces() ? next.shown : landed).find(value) == text.npos);
  }
}

struct DataFolder : support::Scratch {
  const ipc::Fd opened{open(path().c_str(), O_RDONLY | O_CLOEXEC)};
};

const DataFolder& dataFolder() {
  static const DataFolder folder;
  return folder;
}

std::vector<Manifest::Item> recordsIn(std::string_view manifestBytes) {
  dataFolder().write("manifest", manifestBytes);
  Manifest manifest(dataFolder().opened);
  manifest.catchUp();
  return manifest.allThat([](const Record&) { return true; });
}

/// NAME|REASON|DAMAGE. Cut off anywhere, it holds the records before the cut. Damage is refused.
void checkManifest(std::string_view text) {
  const auto [name, reason, damage] = fields<3>(text);
  const auto path = unless<policy::Refused>([name = name] { return RelativePath::parse(name); });
  if (!path || path->isRoot() || path->text() == "first") return;
  dataFolder().write("manifest", "");
  Manifest manifest(dataFolder().opened);
  manifest.catchUp();
  for (const RelativePath& it : {RelativePath::parse("first"), *path}) {
    manifest.set(it, {.kind = Record::LeftOut, .reason = std::string(reason)});
    manifest.saveRules({.exclude = {std::string(reason)}});
  }
  std::string stored = dataFolder().read("manifest");
  const std::vector<Manifest::Item> items = recordsIn(stored);
  require(items.size() == 2 && items[0].second.reason == reason);
  require(std::ranges::count(items, *path, &Manifest::Item::first) == 1);
  for (const auto& [kept, record] : recordsIn(stored.substr(0, damage.size() % stored.size()))) {
    require(kept.text() == "first" && record.reason == reason);
  }

  for (size_t i = 0; i + 1 < damage.size(); i += 2) {
    stored[size_t{2} * static_cast<uint8_t>(damage[i]) % stored.size()] = damage[i + 1];
  }
  try {
    recordsIn(stored);
  } catch (const kj::Exception&) {
  } catch (const policy::Refused&) {
  }
}

void checkNotes(std::string_view text) {
  const ipc::Fd& folder = dataFolder().opened;
  dataFolder().write("review", text);
  auto notes = unless<std::runtime_error>([&] { return ReviewNotes::load(folder); });
  if (!notes) return;
  notes->held.emplace(text, text);
  notes->save(folder);
  const ReviewNotes again = ReviewNotes::load(folder);
  require(again.run == notes->run && again.held == notes->held && again.shown == notes->shown);
}

}  // namespace

void check(std::string_view input) {
  const auto [kind, text] = fields<2>(input);
  if (kind == "merge") checkMerge(text);
  if (kind == "renames") checkRenames(text);
  if (kind == "edit") checkEditAroundStandIn(text);
  if (kind == "manifest") checkManifest(text);
  if (kind == "notes") checkNotes(text);
}

}  // namespace fuzz
