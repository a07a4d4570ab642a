#include "policy/confine/bwrap.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <gnu/libc-version.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <sstream>

namespace policy {
namespace {

namespace fs = std::filesystem;

// The shared object, as the loader named it, that holds this address.
fs::path loadedFrom(const void* address) {
  Dl_info info{};
  if (dladdr(address, &info) == 0) throw std::runtime_error("cannot locate the system's libraries");
  return info.dli_fname;
}

using Words = std::vector<std::string>;

Words optionsFor(const Mount& mount, const std::function<int(const Mount&)>& open) {
  const auto& [kind, place, source, mode] = mount;
  const std::string octal = fmt::format("{:04o}", mode);
  switch (kind) {
    case Mount::ReadOnly:
      return {"--ro-bind", source, place};
    case Mount::ReadOnlyIfPresent:
      return {"--ro-bind-try", source, place};
    case Mount::Writable:
      if (!open) return {"--bind", source, place};
      return {"--bind-fd", std::to_string(open(mount)), place};
    case Mount::Memory:
      return {"--perms", octal, "--tmpfs", place};
    case Mount::Blank:
      return {"--tmpfs", place, "--remount-ro", place};
    case Mount::Devices:
      return {"--dev", place};
    case Mount::Device:
      return {"--dev-bind", source, place};
    case Mount::Text:
      return {"--perms", "0444", "--ro-bind-data", std::to_string(open(mount)), place};
    case Mount::Folder:
      return {"--dir", place};
    case Mount::Link:
      return {"--symlink", source, place};
    case Mount::File:
    case Mount::Copy:
      return {"--perms", octal, "--file", std::to_string(open(mount)), place};
  }
  throw std::logic_error("no such kind of mount");
}

}  // namespace

std::vector<fs::path> searchPath() {
  const char* variable = getenv("PATH");
  std::istringstream path(variable == nullptr ? "/usr/local/bin:/usr/bin:/bin" : variable);
  std::vector<fs::path> folders;
  for (std::string folder; std::getline(path, folder, ':');) {
    if (folder.starts_with('/') && std::ranges::count(folders, fs::path(folder)) == 0) {
      folders.emplace_back(folder);
    }
  }
  return folders;
}

std::optional<fs::path> findOnPath(std::string_view name, const Distrust& distrusts) {
  for (const fs::path& folder : searchPath()) {
    const fs::path program = folder / name;
    if (access(program.c_str(), X_OK) != 0) continue;
    if (!distrusts || !distrusts(program)) return program;
  }
  return std::nullopt;
}

fs::path findBwrap(const Distrust& distrusts) {
  if (const auto program = findOnPath("bwrap", distrusts)) return *program;
  if (const auto distrusted = findOnPath("bwrap", {})) {
    throw std::runtime_error(fmt::format(
        "{} lies in the project, or where a run may write or has written, so jailbox "
        "will not run it; choose another folder, install bubblewrap elsewhere, or check "
        "it and remove its folder's link from exposed/ in jailbox's state directory",
        distrusted->native()));
  }
  throw std::runtime_error(
      "bwrap is not on the PATH, and jailbox does not run without it; install bubblewrap "
      "(on Debian and Ubuntu: sudo apt install bubblewrap)");
}

fs::path systemLoader() {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives this address as a number.
  return loadedFrom(reinterpret_cast<const void*>(getauxval(AT_BASE)));
}

std::vector<std::string> systemLibraries() {
  // Each look-up goes through all of a library's symbols.
  static const fs::path loader = systemLoader();
  static const fs::path libraries = loadedFrom(gnu_get_libc_version()).parent_path();
  if (loader.parent_path() == libraries) return {libraries};
  return {libraries, loader};
}

std::vector<Mount> libraryMounts() {
  std::vector<Mount> mounts;
  for (const std::string& path : systemLibraries()) mounts.push_back({Mount::ReadOnly, path, path});
  return mounts;
}

Words Bwrap::commandLine(const std::function<int(const Mount&)>& open) const {
  Words words = {program};
  const auto add = [&](const Words& more) { words.insert(words.end(), more.begin(), more.end()); };
  // --unshare-all only tries for a user namespace, and bwrap run by root keeps capabilities.
  add({"--unshare-all", "--unshare-user", "--cap-drop", "ALL"});
  add({"--die-with-parent", "--new-session", "--clearenv", "--hostname", "jailbox"});
  if (sharesNetwork) add({"--share-net"});
  if (isFirstProcess) add({"--as-pid-1"});
  if (holdsRuntime || ownsRoot || mapsToRoot) add({"--uid", "0", "--gid", "0"});
  if (holdsRuntime) add({"--cap-add", "ALL"});
  for (const std::string& capability : capabilities) add({"--cap-add", capability});
  if (report) add({"--info-fd", std::to_string(*report)});
  if (gate) add({"--block-fd", std::to_string(*gate)});
  if (ownsRoot) add(optionsFor(mounts.at(0), open));
  add({"--proc", "/proc", "--chdir", "/"});
  for (size_t i = ownsRoot ? 1 : 0; i < mounts.size(); ++i) add(optionsFor(mounts[i], open));
  // Root needs no capability to write kernel.core_pattern, which names a program for the host to
  // run, and bwrap leaves /proc/sys open. A runtime must write its ID maps, and shows another
  // /proc.
  if (geteuid() == 0 && !holdsRuntime) add({"--remount-ro", "/proc"});
  if (!ownsRoot) add({"--remount-ro", "/"});
  // Found through PATH, so that its argv[0] is its bare name.
  add({"--setenv", "PATH", programFolder, "--"});
  add(command);
  return words;
}

int firstProcessIn(const std::string& report) {
  constexpr std::string_view kKey = "\"child-pid\":";
  const size_t at = report.find(kKey);
  if (at == report.npos) throw std::runtime_error("bwrap did not name the sandbox's process");
  return std::stoi(report.substr(at + kKey.size()));
}

std::string adviceForBwrap(std::string_view complaint) {
  const auto mentions = [&](std::string_view word) {
    return complaint.find(word) != complaint.npos;
  };
  if (mentions("--bind-fd")) return "This bubblewrap lacks a security update; install that.";
  if (mentions("source path") || mentions("source /")) {
    return "That path must exist, and the project's owner must be able to reach it.";
  }
  return "jailbox needs bubblewrap with user namespaces, and does not run without them. Check that "
         "the sysctls user.max_user_namespaces and kernel.unprivileged_userns_clone are not 0. "
         "Ubuntu 24.04 needs an AppArmor profile that grants bwrap `userns`; a container must "
         "allow unshare and mount.";
}

std::string describeExit(int status) {
  if (status == 128 + SIGSYS) return "was killed for making a forbidden system call";
  if (status > 128) return fmt::format("was killed by signal {}", status - 128);
  return fmt::format("exited with status {}", status);
}

}  // namespace policy
