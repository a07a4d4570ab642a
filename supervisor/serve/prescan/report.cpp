#include "supervisor/serve/prescan/report.h"

#include <fmt/format.h>

#include <algorithm>

#include "ipc/bytes.h"
#include "ipc/frame.h"
#include "policy/text.h"
#include "policy/units.h"

namespace supervisor {
namespace {

using Cause = ScanReport::Cause;
using Item = ScanReport::Item;

constexpr size_t kMaxSecretsShown = 3;
constexpr size_t kMaxFoldersShown = 8;
constexpr size_t kMaxPathColumn = 40;

enum Section { Replaced, Withheld, Hidden, Allowed, Unread };

constexpr std::string_view kHeadings[] = {
    "Shown with stand-ins in place of its secrets:",
    "Withheld, for a secret in the file:",
    "Hidden:",
    "Shown all the same, because of --allow:",
    "Could not be scanned:",
};

bool isStrayLink(const Item& item) {
  return !item.secrets.empty() && item.secrets.front().line == 0;
}

Section sectionOf(const Item& item) {
  if (item.cause == Cause::UNREAD) return Unread;
  if (item.allowed) return Allowed;
  if (item.replaced) return Replaced;
  return item.cause == Cause::CONTENT && !isStrayLink(item) ? Withheld : Hidden;
}

// With "and N more" in place of all but the first few.
std::string listed(std::vector<std::string> names, size_t atMost) {
  if (const size_t count = names.size(); count > atMost) {
    names.resize(atMost);
    names.push_back(fmt::format("and {} more", count - atMost));
  }
  return policy::escapeForTerminal(fmt::to_string(fmt::join(names, ", ")));
}

std::string why(const Item& item) {
  switch (item.cause) {
    case Cause::SECRET_NAME:
      return "a name known to hold secrets";
    case Cause::RESERVED:
      return "a reserved name";
    case Cause::EXCLUDED:
      return "--exclude";
    case Cause::UNREAD:
      return item.trouble == "too-large" ? "over --max-file-size" : "cannot be read";
    case Cause::CONTENT:
      break;
  }
  if (isStrayLink(item)) return "a hard link to a hidden or outside file";
  std::vector<std::string> places;
  places.reserve(item.secrets.size());
  for (const auto& [rule, line] : item.secrets) {
    places.push_back(fmt::format("{} on line {}", rule, line));
  }
  return listed(std::move(places), kMaxSecretsShown);
}

std::string nameOf(const Item& item) {
  return policy::escapeForTerminal(item.path) + (item.isFolder ? "/" : "");
}

std::string sectionText(const std::vector<Item>& items, Section section, size_t maxRows,
                        bool numbered) {
  std::vector<size_t> rows;
  size_t count = 0;
  size_t width = 0;
  for (size_t index = 0; index < items.size(); ++index) {
    if (sectionOf(items[index]) != section || ++count > maxRows) continue;
    rows.push_back(index);
    width = std::max(width, std::min(nameOf(items[index]).size(), kMaxPathColumn));
  }
  if (count == 0) return "";
  std::string text = fmt::format("{}\n", kHeadings[section]);
  for (const size_t index : rows) {
    const Item& item = items[index];
    if (numbered)
      text += fmt::format("{:>4}", item.canBeAllowed() ? fmt::to_string(index + 1) : "");
    text += fmt::format("  {:<{}}  {}\n", nameOf(item), width, why(item));
  }
  if (count > maxRows) text += fmt::format("  and {} more\n", count - maxRows);
  return text;
}

std::string skippedText(const ScanReport& report) {
  std::vector<std::string> folders = report.skippedFolders;
  for (std::string& folder : folders) folder += '/';
  std::string text;
  if (!folders.empty()) text += fmt::format("  {}\n", listed(folders, kMaxFoldersShown));
  if (report.ignoredFiles > 0) {
    text += fmt::format("  {}\n", policy::formatCount(report.ignoredFiles, "ignored file"));
  }
  if (text.empty()) return text;
  return "Skipped as dependencies or by .gitignore, and still scanned when read:\n" + text;
}

}  // namespace

bool ScanReport::Item::canBeAllowed() const {
  return !allowed && !isFolder && cause != Cause::RESERVED && cause != Cause::UNREAD;
}

ScanReport ScanReport::of(ipc::FromWorker::ScanReport::Reader report) {
  ScanReport own{.files = report.getFiles(),
                 .bytes = report.getBytes(),
                 .skippedFolders = ipc::copy(report.getSkippedFolders()),
                 .ignoredFiles = report.getIgnoredFiles(),
                 .omitted = report.getOmitted()};
  for (const auto finding : report.getFindings()) {
    const Cause cause = finding.getCause();
    const std::string_view path = ipc::view(finding.getPath());
    if (cause > Cause::UNREAD || path.empty()) throw ipc::ProtocolError("a finding makes no sense");
    // The secrets of one file follow each other, and take the place of its lifted name.
    if (cause != Cause::CONTENT || own.items.empty() || own.items.back().path != path) {
      own.items.push_back({std::string(path), finding.getIsFolder(), cause, finding.getAllowed()});
    }
    Item& item = own.items.back();
    item.cause = cause;
    item.replaced = finding.getReplaced();
    const std::string rule = ipc::copy(finding.getRule());
    if (cause == Cause::CONTENT) item.secrets.push_back({rule, finding.getLine()});
    if (cause == Cause::UNREAD) item.trouble = rule;
  }
  std::ranges::stable_sort(own.items, {}, [](const Item& item) {
    return std::pair(sectionOf(item), !item.canBeAllowed());
  });
  return own;
}

std::vector<std::string> ScanReport::withheld() const {
  std::vector<std::string> paths;
  for (const Item& item : items) {
    if (item.isWithheld()) paths.push_back(item.path);
  }
  return paths;
}

size_t ScanReport::replacedCount() const {
  return std::ranges::count_if(items, [](const Item& it) { return sectionOf(it) == Replaced; });
}

std::string ScanReport::text(size_t maxRows, bool numbered) const {
  const size_t count = std::ranges::count_if(
      items, [](const Item& item) { return item.holdsSecret() && !isStrayLink(item); });
  std::string text =
      fmt::format("Scanned {} ({}): {} with a secret.\n", policy::formatCount(files, "file"),
                  policy::formatSize(bytes), count == 0 ? "none" : fmt::to_string(count));
  for (const Section section : {Replaced, Withheld, Hidden, Allowed, Unread}) {
    text += sectionText(items, section, maxRows, numbered);
  }
  text += skippedText(*this);
  if (omitted > 0) text += fmt::format("The report had no room for {} more.\n", omitted);
  return text;
}

}  // namespace supervisor
