#include "supervisor/launch/sandbox.h"

#include <fmt/core.h>

#include <algorithm>

#include "policy/confine/profiles.h"
#include "supervisor/diagnostics.h"
#include "supervisor/launch/programs.h"

namespace supervisor {
namespace {

namespace fs = std::filesystem;

// bwrap's time for mounts grows with the square of their number: 1,000 take two seconds.
constexpr size_t kMaxMasks = 200;

struct Mask {
  std::string target;
  bool isFolder;
};

}  // namespace

Sandbox::Sandbox(const Project& project) : Bwrap(policy::findBwrap(insideOf(project))) {}

void Sandbox::shareNetwork() {
  add({"--share-net"});
  for (const char* file :
       {"/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf", "/etc/gai.conf"}) {
    add({"--ro-bind-try", file, file});
  }
  // One file, not /etc/ssl, which also holds private keys.
  if (const char* chosen = getenv("SSL_CERT_FILE"); chosen != nullptr && *chosen != '\0') {
    add({"--ro-bind", fs::absolute(chosen), policy::kTrustedCertificates});
  } else {
    add({"--ro-bind-try", policy::kTrustedCertificates, policy::kTrustedCertificates});
  }
}

void Sandbox::shareProject(const Project& project, const policy::Access& access, bool writable) {
  add({writable ? "--bind" : "--ro-bind", project.root, policy::kWorkspace});
  std::vector<Mask> masks;
  for (const fs::directory_entry& entry : fs::directory_iterator(project.root)) {
    // bwrap would follow a link. The worker's resolver judges where it leads.
    if (entry.is_symlink()) continue;
    const std::string name = entry.path().filename();
    const std::string target = fs::path(policy::kWorkspace) / name;
    const policy::Standing standing = access.standing(policy::RelativePath() / name);
    if (standing.hidden && !(entry.is_directory() && standing.passable)) {
      masks.push_back({target, entry.is_directory()});
    } else if (standing.reserved) {
      add({"--ro-bind", entry.path(), target});
    }
  }
  if (masks.size() > kMaxMasks) {
    showWarning(
        fmt::format("{} entries at the project's top are hidden; mounts cover {} of them, "
                    "and the worker's own checks the rest",
                    masks.size(), kMaxMasks));
    // Dot files sort early, and with them .git and .env.
    std::ranges::sort(masks, {}, &Mask::target);
    masks.resize(kMaxMasks);
  }
  for (const Mask& mask : masks) {
    if (mask.isFolder) {
      add({"--tmpfs", mask.target, "--remount-ro", mask.target});
    } else {
      add({"--ro-bind", "/dev/null", mask.target});
    }
  }
}

}  // namespace supervisor
