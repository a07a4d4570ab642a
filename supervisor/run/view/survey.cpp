#include "supervisor/run/view/survey.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "policy/hidden_names.h"
#include "policy/letter_case.h"

namespace supervisor {
namespace {

// bwrap must still be able to name what lies in a folder, and each level holds a descriptor.
constexpr size_t kMaxSurveyedPath = 3500;
constexpr int kMaxSurveyedDepth = 128;

// As the sandbox would find it, where even root has only an owner's rights.
bool canSearch(int folder, uid_t user) {
  struct stat status {};
  if (fstat(folder, &status) < 0) return false;
  if (status.st_uid == user) return (status.st_mode & S_IXUSR) != 0;
  if (user != 0) return statusOf(".", folder).has_value();
  return (status.st_mode & (status.st_gid == 0 ? S_IXGRP : S_IXOTH)) != 0;
}

bool isGitFolder(const Path& folder) {
  const auto has = [&](const char* name) { return statusOf(folder / name).has_value(); };
  return folder.filename() == ".git" ||
         (has("HEAD") && (has("commondir") || (has("objects") && has("refs"))));
}

class Surveyor {
 public:
  Surveyor(ShareSurvey& found, const Shares& shares, const policy::AccessRules& rules)
      : found_(found), shares_(shares), rules_(rules), access_(rules) {}

  void walk(const Path& root) {
    const ipc::Fd folder = openWithoutLinks(root, O_RDONLY | O_DIRECTORY);
    if (!folder && errno == ENOTDIR) return;
    if (!folder) ipc::throwErrno("cannot look through " + root.native());
    visit(folder.get(), {.path = root});
  }

 private:
  struct Place {
    std::string path;
    policy::RelativePath relative;
    policy::Standing standing;
    int depth = 0;
  };

  void visit(int folder, const Place& place) {
    for (const FolderEntry& entry : entriesOf(folder)) {
      Place inner{.path = place.path + "/" + entry.name, .depth = place.depth + 1};
      if (entry.name == "HEAD" && isGitFolder(place.path)) noteRepository(place.path, DT_DIR);
      if (entry.name == ".git") {
        noteRepository(inner.path, entry.type);
      } else if (isSecret(place, entry, inner)) {
        mask(inner.path, entry.type);
      } else if (entry.type == DT_DIR && !isLeftAlone(inner, entry.name) &&
                 !shares_.has(inner.path)) {
        enter(folder, entry.name, inner);
      }
    }
  }

  void noteRepository(const Path& path, unsigned char type) {
    found_.holdsRepository = true;
    if (type == DT_DIR && !shares_.has(path)) found_.gitFolders.insert(path);
  }

  void enter(int parent, const std::string& name, const Place& place) {
    const ipc::Fd folder = openSubfolder(parent, name);
    if (!folder && errno == ENOENT) return;
    if (folder && canSearch(folder.get(), user_) && place.depth <= kMaxSurveyedDepth &&
        place.path.size() <= kMaxSurveyedPath) {
      return visit(folder.get(), place);
    }
    // Its owner could open it up later, and nobody knows what it holds.
    found_.masked.insert(place.path);
  }

  bool isSecret(const Place& parent, const FolderEntry& entry, Place& place) const {
    place.relative = parent.relative / entry.name;
    place.standing = access_.standingForCommands(place.relative, parent.standing);
    // Any other folder of that name is masked whole, so no sandbox can have planted this file.
    if (place.standing.showsVirtualenv && !statusOf(Path(place.path) / "pyvenv.cfg")) {
      place.standing = access_.standing(place.relative, parent.standing);
    }
    if (place.standing.hidden) return entry.type != DT_DIR || !place.standing.passable;
    // Some names begin above the share, as .config/gh/hosts.yml does in a share of ~/.config.
    return place.depth <= 2 && !place.standing.lifted && !access_.allows(place.relative) &&
           policy::isSecretName(policy::foldCase(std::string_view(place.path).substr(1)));
  }

  bool isLeftAlone(const Place& place, const std::string& name) const {
    if (!policy::isPackageStore(std::string_view(place.path).substr(1))) return false;
    return std::ranges::none_of(rules_.exclude, [&](const std::string& glob) {
      return glob.find(name) != std::string::npos;
    });
  }

  // Nothing can be mounted on a link, so what it leads to is masked, if the sandbox sees that.
  void mask(const Path& path, unsigned char type) {
    const Trail trail = type == DT_LNK ? follow(path) : Trail{.end = path};
    if (!trail.exists || shares_.around(trail.end) == nullptr || shares_.has(trail.end)) return;
    if (policy::isTrustStore(trail.end.filename().native()) && type == DT_LNK) return;
    if (std::count(trail.end.begin(), trail.end.end(), ".git") > 0) return;
    found_.masked.insert(trail.end);
  }

  ShareSurvey& found_;
  const Shares& shares_;
  const policy::AccessRules& rules_;
  policy::Access access_;
  uid_t user_ = geteuid();
};

}  // namespace

ShareSurvey ShareSurvey::of(const Share& share, const Shares& shares,
                            const policy::AccessRules& rules) {
  ShareSurvey found;
  for (Path above = share.path; above.has_relative_path(); above = above.parent_path()) {
    found.isInGitFolder |= isGitFolder(above);
  }
  if (!found.isInGitFolder) Surveyor(found, shares, rules).walk(share.path);
  return found;
}

}  // namespace supervisor
