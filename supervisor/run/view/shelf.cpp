#include "supervisor/run/view/shelf.h"

#include <fcntl.h>

#include <algorithm>

#include "policy/hidden_names.h"
#include "policy/letter_case.h"
#include "supervisor/launcher/roles.h"
#include "supervisor/record/files.h"
#include "supervisor/record/trees.h"
#include "supervisor/settings/own_places.h"

namespace supervisor {
namespace {

constexpr int kMaxBridgedLinks = 8;

struct Setting {
  const char* path;
  /// The least that its reader takes.
  const char* blank = "";
  /// It only says where a package came from. Most name no address, which saves a mount each.
  bool isReceipt = false;
};

// Besides what has a secret's name. Each may hold a registry's token, or a user's variables.
constexpr Setting kSettingsInInstallations[] = {
    {"etc/npmrc"},
    {"lib/node_modules/npm/npmrc"},
    {"bunfig.toml"},
    {"pip.conf"},
    {"bin/postactivate"},
    {"uv-receipt.toml", "", true},
    {"pipx_metadata.json", "{}", true},
    {"pnpm-lock.yaml"},
    {"node_modules/.modules.yaml"},
    {"node_modules/.pnpm/lock.yaml"},
    {"node_modules/.yarn-integrity"},
    {".condarc"},
    {"condarc"},
    {"condarc.d"},
    {".mambarc"},
    {"etc/conda/activate.d/env_vars.sh"},
    {"etc/gemrc"},
    {"etc/gitconfig"},
    {"etc/odbc.ini"},
    {"conf/settings.xml", "<settings/>"},
    {"gradle.properties"},
    {"init.d"},
    {".git/config"},
};

bool mayHoldSecret(const Path& file, const Setting& setting) {
  const auto status = statusOf(file);
  if (!status || (S_ISREG(status->st_mode) && status->st_size == 0)) return false;
  return !setting.isReceipt || readPlainFile(file).value_or("://").find("://") != std::string::npos;
}

bool hasSecretName(const Path& path) {
  return policy::isSecretName(policy::foldCase(std::string_view(path.native()).substr(1)));
}

bool liesInSecret(Path path, const Path& home) {
  for (; !isWithin(home, path); path = path.parent_path()) {
    if (hasSecretName(path)) return true;
  }
  return false;
}

}  // namespace

Shelf::Shelf(Layout& layout, Scratch& scratch, const Shares& shares, const Project& project,
             Path home)
    : layout_(layout),
      scratch_(scratch),
      shares_(shares),
      project_(project.root),
      home_(std::move(home)),
      realHome_(follow(home_).end) {
  for (const Path& place : ownPlaces()) ownPlaces_.push_back(follow(place).end);
}

bool Shelf::admits(const Trail& trail) const {
  const Path& end = trail.end;
  if (!trail.exists || Layout::isReserved(end) || shares_.around(end) != nullptr) return false;
  if (isWithin(realHome_, end) || isWithin(project_, end)) return false;
  const auto overlaps = [&](const Path& own) { return isWithin(own, end) || isWithin(end, own); };
  return std::ranges::none_of(ownPlaces_, overlaps) && !mayBePlanted(trail) &&
         !liesInSecret(end, realHome_);
}

bool Shelf::mayBePlanted(const Trail& trail) const {
  return std::ranges::any_of(trail.links, [&](const Trail::Link& link) {
    return isWithin(link.place, project_) || shares_.isWritable(link.place) ||
           std::ranges::any_of(ownPlaces_, std::bind_front(isWithin, link.place));
  });
}

bool Shelf::add(const std::string& label, const Path& path) {
  const Trail trail = follow(path);
  if (!trail.exists) return false;
  if (!layout_.shows(trail.end)) {
    if (!admits(trail)) return false;
    const bool isFolder = hasType(trail.end, S_IFDIR);
    if (isFolder ? launcher::isPlaceOfSockets(trail.end.native()) : !hasType(trail.end, S_IFREG)) {
      return false;
    }
    layout_.mount(trail.end, {Layout::Mount::Host});
    added_.push_back(trail.end);
    if (!label.empty() && std::ranges::count(labels_, label) == 0) labels_.push_back(label);
  }
  return trail.links.empty() || bridge(path);
}

bool Shelf::addInstallation(const std::string& label, const Path& prefix) {
  const bool isShown = add(label, prefix);
  hideSettings(prefix);
  return isShown;
}

void Shelf::hideSettings(const Path& prefix) {
  const Path real = follow(prefix).end;
  const ipc::Fd folder = openSubfolder(AT_FDCWD, real);
  if (!folder) return;
  for (const FolderEntry& entry : entriesOf(folder.get())) {
    if (policy::isSecretName(policy::foldCase(entry.name))) hide(real / entry.name);
    if (entry.name == "conda-meta") hideCondaRecords(real / entry.name);
    for (const Setting& setting : kSettingsInInstallations) {
      const std::string_view path = setting.path;
      if (path.substr(0, path.find('/')) == entry.name && mayHoldSecret(real / path, setting)) {
        hide(real / path, setting.blank);
      }
    }
  }
}

bool Shelf::hasAdded(const Path& real) const {
  return shares_.around(real) == nullptr && layout_.shows(real) &&
         std::ranges::any_of(added_, std::bind_front(isWithin, real));
}

void Shelf::hide(const Path& path, const std::string& text) {
  const Trail trail = follow(path);
  if (!trail.exists || !hasAdded(trail.end)) return;
  if (hasType(trail.end, S_IFDIR)) return layout_.mount(trail.end, {Layout::Mount::Memory});
  layout_.mount(trail.end, {Layout::Mount::Kept, false, fileWith(text)});
}

// They have the address of each package, and the user's variables. By `history`, conda knows an
// environment.
void Shelf::hideCondaRecords(const Path& folder) {
  if (!hasType(folder, S_IFDIR) || !hasAdded(folder)) return;
  if (blankRecords_.empty()) {
    blankRecords_ = scratch_.reserve();
    const ipc::Fd blank = makeFolders(scratch_.folder(), blankRecords_.filename());
    openIn(blank.get(), "history", O_WRONLY | O_CREAT);
  }
  layout_.mount(folder, {Layout::Mount::Kept, false, blankRecords_});
}

// The host's own links are not repeated. Were ~/.cache one, the sandbox would lose its own to a
// folder that it cannot write. Each link made here stands for the whole path, and for no more.
bool Shelf::bridge(const Path& path) {
  const Path end = follow(path).end;
  for (int count = 0; count < kMaxBridgedLinks; ++count) {
    const Path gap = layout_.resolve(path);
    if (gap == end) return true;
    if (shares_.around(gap) != nullptr || !layout_.takesLink(gap) || follow(gap).end != end) break;
    const Path real = follow(gap.parent_path()).end / gap.filename();
    layout_.link({{gap, real == gap ? Path(linkText(AT_FDCWD, gap)) : real}});
  }
  return false;
}

void Shelf::write(const Path& place, const std::string& text) {
  const Path inside = layout_.resolve(place);
  if (layout_.shows(inside) || shares_.around(inside) != nullptr) return;
  layout_.mount(inside, {Layout::Mount::Kept, false, fileWith(text)});
}

const Path& Shelf::fileWith(const std::string& text) {
  Path& path = files_[text];
  if (!path.empty()) return path;
  path = scratch_.reserve();
  const ipc::Fd file =
      openIn(scratch_.folder(), path.filename().native(), O_WRONLY | O_CREAT | O_EXCL);
  ipc::writeAll(file.get(), text, path.native());
  return path;
}

}  // namespace supervisor
