#include "supervisor/console/banner.h"

#include <fmt/format.h>

#include "ipc/bytes.h"
#include "policy/units.h"

namespace supervisor {
namespace {

using policy::formatSize;

std::string listed(const std::vector<std::string>& items) {
  return items.empty() ? "nothing" : fmt::to_string(fmt::join(items, ", "));
}

std::string describeMode(const Settings& settings) {
  if (!settings.access.writable) return "read-only";
  return "read and write, standard: changes land without approval";
}

std::string describeLimits(const Settings& settings) {
  const policy::Limits& limits = settings.limits;
  const bool writable = settings.access.writable;
  std::vector<std::string> parts;
  if (limits.reads != 0) parts.push_back(fmt::format("{} reads", limits.reads));
  if (writable && limits.writes != 0) parts.push_back(fmt::format("{} changes", limits.writes));
  if (limits.duration.count() != 0) parts.push_back(policy::formatDuration(limits.duration));
  parts.push_back(formatSize(limits.fileSize) + " a file");
  if (writable) parts.push_back(formatSize(limits.writtenBytes) + " written");
  return listed(parts);
}

}  // namespace

void showBanner(Console& console, const Settings& settings, const Project& project,
                const std::vector<std::string>& walls) {
  const policy::AccessRules& rules = settings.access;
  console.line("jailbox " JAILBOX_VERSION);
  console.field("Project", project.root.native());
  console.field("Mode", describeMode(settings));
  if (rules.scope != policy::AccessRules().scope) console.field("Scope", listed(rules.scope));
  if (!rules.exclude.empty()) console.field("Exclude", listed(rules.exclude));
  if (!rules.allow.empty()) console.field("Allow", listed(rules.allow));
  console.field("Limits", describeLimits(settings));
  console.field("Walls", listed(walls));
  if (settings.transport == Transport::Relay) {
    console.field("Relay", settings.relay);
  } else {
    console.field("Hidden", ".git, .j41, and files with secret names");
  }
}

void showSurvey(Console& console, ipc::FromWorker::Survey::Reader survey) {
  constexpr size_t kShown = 20;
  std::vector<std::string> hidden = ipc::copy(survey.getHidden());
  if (hidden.size() > kShown) {
    hidden.resize(kShown);
    hidden.push_back(fmt::format("and {} more", survey.getHiddenCount() - kShown));
  }
  console.field("Visible", fmt::format("{} files", survey.getFiles()));
  console.field("Hidden", listed(hidden));
  console.line("Type accept, abort, pause or resume, then Enter. Ctrl-C aborts.");
}

void showEnd(Console& console, SessionFolder& folder, std::string_view reason,
             const policy::Counts& counts) {
  console.line(fmt::format("Session {} ({})", folder.record().state, reason));
  console.field("Calls",
                fmt::format("{} reads, {} changes ({}), {} refused", counts.reads, counts.writes,
                            formatSize(counts.writtenBytes), counts.blocked));
  console.field("Log", (folder.path() / ipc::kLogFile).native());
  console.field("Check", "jailbox verify --session " + folder.record().id);
}

}  // namespace supervisor
