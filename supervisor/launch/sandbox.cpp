#include "supervisor/launch/sandbox.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <gnu/libc-version.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <algorithm>

#include "policy/confine/profiles.h"
#include "supervisor/diagnostics.h"
#include "supervisor/launch/programs.h"

namespace supervisor {
namespace {

namespace fs = std::filesystem;

// bwrap's time for mounts grows with the square of their number: 1,000 take two seconds.
constexpr size_t kMaxMasks = 200;

fs::path findBwrap(const Project& project) {
  if (const auto program = hostProgram("bwrap", project)) return *program;
  throw std::runtime_error(
      "bwrap is not on the PATH, and jailbox does not run without it; install bubblewrap "
      "(on Debian and Ubuntu: sudo apt install bubblewrap)");
}

// The shared object, as the loader named it, that holds this address.
fs::path loadedFrom(const void* address) {
  Dl_info info{};
  if (dladdr(address, &info) == 0) throw std::runtime_error("cannot locate the system's libraries");
  return info.dli_fname;
}

struct Mask {
  std::string target;
  bool isFolder;
};

}  // namespace

Sandbox::Sandbox(const Project& project) : words_{findBwrap(project)} {
  // --unshare-all only tries for a user namespace, and bwrap run by root keeps capabilities.
  add({"--unshare-all", "--unshare-user", "--cap-drop", "ALL"});
  add({"--die-with-parent", "--new-session", "--clearenv", "--hostname", "jailbox"});
  add({"--proc", "/proc", "--chdir", "/"});
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives this address as a number.
  const fs::path loader = loadedFrom(reinterpret_cast<const void*>(getauxval(AT_BASE)));
  const fs::path libraries = loadedFrom(gnu_get_libc_version()).parent_path();
  add({"--ro-bind", libraries, libraries});
  if (loader.parent_path() != libraries) add({"--ro-bind", loader, loader});
}

void Sandbox::add(std::initializer_list<std::string> options) {
  words_.insert(words_.end(), options);
}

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

std::vector<std::string> Sandbox::running(const std::string& name,
                                          const std::vector<std::string>& arguments) && {
  // Found through PATH, so that its argv[0] is its bare name.
  add({"--remount-ro", "/", "--setenv", "PATH", "/bin", "--", name});
  words_.insert(words_.end(), arguments.begin(), arguments.end());
  return std::move(words_);
}

std::string adviceForBwrap(std::string_view complaint) {
  const auto mentions = [&](std::string_view word) {
    return complaint.find(word) != complaint.npos;
  };
  if (mentions("source path") || mentions("source /")) {
    return "That path must exist, and the project's owner must be able to reach it.";
  }
  return "jailbox needs bubblewrap with user namespaces, and does not run without them. Check that "
         "the sysctls user.max_user_namespaces and kernel.unprivileged_userns_clone are not 0. "
         "Ubuntu 24.04 needs an AppArmor profile that grants bwrap `userns`; a container must "
         "allow unshare and mount.";
}

}  // namespace supervisor
