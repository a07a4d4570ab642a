#include "supervisor/run/view/system.h"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <fnmatch.h>
#include <unistd.h>

#include <algorithm>

#include "policy/hidden_names.h"
#include "policy/letter_case.h"

namespace supervisor {
namespace {

constexpr const char* kProgramFolders[] = {
    "/usr",   "/bin",    "/sbin", "/lib",       "/lib32",
    "/lib64", "/libx32", "/opt",  "/nix/store", "/gnu/store",
};

// Public by their nature, and too large to copy. Their neighbours hold private keys.
constexpr const char* kMountedSettings[] = {
    "/etc/alternatives", "/etc/ld.so.cache",  "/etc/fonts",
    "/etc/ssl/certs",    "/etc/pki/ca-trust", "/etc/ca-certificates/extracted",
};

// By these, programs choose their number of threads and their use of memory. The rest of /sys names
// the machine's disks, networks and serial numbers.
constexpr const char* kProcessorFacts[] = {
    "/sys/devices/system/cpu",
    "/sys/devices/system/node",
    "/sys/kernel/mm/transparent_hugepage",
};

// Copied, as that is quicker than a mount, and only if everybody may read them. A copy belongs to
// the user, which ssh demands. Missing on purpose, as they often hold tokens: npmrc, pip.conf,
// gitconfig, environment, profile.d, wgetrc and Maven's settings.
constexpr const char* kCopiedSettings[] = {
    // The C library.
    "ld.so.conf",
    "ld.so.conf.d",
    "localtime",
    "timezone",
    "locale.alias",
    "gai.conf",
    "host.conf",
    "protocols",
    "services",
    // The distribution.
    "os-release",
    "debian_version",
    "lsb-release",
    "shells",
    "mime.types",
    "magic",
    // Shells and terminals.
    "bash.bashrc",
    "inputrc",
    "terminfo",
    "manpath.config",
    "vim",
    "groff",
    // TLS and ssh.
    "ssl/openssl.cnf",
    "ssl/cert.pem",
    "pki/tls/cert.pem",
    "pki/tls/openssl.cnf",
    "pki/tls/certs/ca-bundle.crt",
    "ssh/ssh_config",
    "ssh/ssh_config.d",
    "ssh/ssh_known_hosts",
    "crypto-policies/back-ends",
    // Languages whose packages keep a part of themselves here.
    "python3*",
    "java*",
    "maven/m2.conf",
    "maven/logging",
    "fpc*.cfg",
    "gnucobol",
    "R",
    "php",
};

// Each copy takes a descriptor until the start.
constexpr size_t kMaxCopies = 400;

class SettingsCopier {
 public:
  explicit SettingsCopier(Sandbox& sandbox) : sandbox_(sandbox) {}

  void copy(const Path& path) {
    auto status = statusOf(path);
    if (status && S_ISLNK(status->st_mode)) status = statusOf(follow(path).end);
    if (!status || (status->st_mode & S_IROTH) == 0 || copies_ >= kMaxCopies) return;
    // Programs learn the name of the time zone from that link.
    const bool staysLink = !S_ISREG(status->st_mode) || path == "/etc/localtime";
    if (const std::string text = linkText(AT_FDCWD, path); staysLink && !text.empty()) {
      sandbox_.mounts.push_back({Mount::Link, path, text});
    } else if (S_ISREG(status->st_mode)) {
      if (access(path.c_str(), R_OK) != 0) return;
      sandbox_.mounts.push_back({Mount::Copy, path, path, 0644});
      ++copies_;
    } else if (const ipc::Fd folder = openSubfolder(AT_FDCWD, path)) {
      for (const FolderEntry& entry : entriesOf(folder.get())) {
        if (!policy::isSecretName(policy::foldCase(entry.name))) copy(path / entry.name);
      }
    }
  }

  void write(const Path& path, const std::string& text) {
    sandbox_.mounts.push_back({Mount::File, path, text, 0644});
  }

 private:
  Sandbox& sandbox_;
  size_t copies_ = 0;
};

// No other account exists in the sandbox: the kernel shows all others' files as nobody's.
void writeAccounts(SettingsCopier& etc, const Account& account) {
  std::string users = fmt::format("{}:x:{}:{}::{}:{}\n", account.name, getuid(), getgid(),
                                  account.home.native(), account.shell);
  std::string groups = fmt::format("{}:x:{}:\n", account.group, getgid());
  if (getuid() != 0) users += "root:x:0:0::/root:/bin/sh\n";
  if (getgid() != 0) groups += "root:x:0:\n";
  etc.write("/etc/passwd", users + "nobody:x:65534:65534::/nonexistent:/bin/false\n");
  etc.write("/etc/group", groups + "nogroup:x:65534:\n");
  etc.write("/etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files dns\n");
}

// Administrators do leave a server's key beside its certificate, and root could read it.
void coverPrivateFiles(const Path& folder, Layout& layout) {
  const ipc::Fd opened = openSubfolder(AT_FDCWD, folder);
  if (!opened) return;
  for (const FolderEntry& entry : entriesOf(opened.get())) {
    const auto status = entry.type == DT_LNK ? std::nullopt : statusOf(entry.name, opened.get());
    if (!status || (status->st_mode & S_IROTH) != 0) continue;
    const auto kind = entry.type == DT_DIR ? Layout::Mount::Memory : Layout::Mount::Kept;
    layout.mount(folder / entry.name, {kind, false, "/dev/null"});
  }
}

}  // namespace

void laySystem(Layout& layout) {
  const auto show = [&](const char* path) {
    const Trail trail = follow(path);
    if (!trail.exists) return;
    if (!layout.shows(trail.end)) layout.mount(trail.end, {Layout::Mount::Host});
    layout.link(trail.links);
  };
  std::ranges::for_each(kProgramFolders, show);
  std::ranges::for_each(kMountedSettings, show);
  coverPrivateFiles(follow("/etc/ssl/certs").end, layout);
  layout.link({{"/etc/mtab", "/proc/self/mounts"}});
  layTemporaryFolders(layout);
}

void layTemporaryFolders(Layout& layout) {
  for (const char* path : {"/tmp", "/var/tmp"}) layout.mount(path, {Layout::Mount::Memory, true});
}

void furnishDevices(Sandbox& sandbox) {
  // Its /dev/shm is a plain folder in it, and so is private too.
  sandbox.mounts.push_back({Mount::Devices, "/dev"});
  for (const char* path : kProcessorFacts) {
    sandbox.mounts.push_back({Mount::ReadOnlyIfPresent, path, path});
  }
}

void furnishSystem(Sandbox& sandbox, const Account& account) {
  furnishDevices(sandbox);
  sandbox.mounts.push_back({Mount::Folder, "/etc"});
  SettingsCopier etc(sandbox);
  const auto entries = entriesOf(openSubfolder(AT_FDCWD, follow("/etc").end).get());
  for (const std::string_view pattern : kCopiedSettings) {
    if (pattern.find('*') == std::string_view::npos) {
      etc.copy(Path("/etc") / pattern);
      continue;
    }
    for (const FolderEntry& entry : entries) {
      if (fnmatch(pattern.data(), entry.name.c_str(), 0) == 0) etc.copy(Path("/etc") / entry.name);
    }
  }
  writeAccounts(etc, account);
}

}  // namespace supervisor
