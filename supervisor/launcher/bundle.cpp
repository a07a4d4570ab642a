#include "supervisor/launcher/bundle.h"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace supervisor::launcher {
namespace {

using Json = nlohmann::json;

constexpr const char* kRoot = "/bundle/rootfs";

// How an ID reads that the user namespace does not map.
constexpr int kUnmapped = 65534;

Json mount(std::string_view type, std::string_view source, std::string_view destination,
           const std::vector<std::string_view>& options) {
  return {{"type", type}, {"source", source}, {"destination", destination}, {"options", options}};
}

Json mountsOf(const Draft& draft) {
  Json mounts = {
      mount("proc", "proc", "/proc", {"nosuid", "nodev", "noexec"}),
      mount("tmpfs", "tmpfs", "/dev", {"nosuid", "noexec", "size=64k"}),
  };
  if (draft.role.isGuest()) {
    // Unless gVisor knows that a file is read-only, it pretends to set its time. Git would conclude
    // that it need not store an object of which the stage's history has only a stand-in.
    for (const Mount& it : draft.order.mounts) {
      if (it.kind != Mount::ReadOnly || !it.place.starts_with("/run/jailbox/git/")) continue;
      mounts.push_back(mount("bind", it.place, it.place, {"rbind", "ro", "nosuid", "nodev"}));
    }
    return mounts;
  }
  // By this source the worker knows that runc is around it.
  mounts.push_back(
      mount("tmpfs", name(draft.order.runtime), "/tmp", {"nosuid", "nodev", "noexec", "size=64m"}));
  // A bind mount is read-only if its source is.
  for (const std::string& share : outermostPlaces(draft)) {
    mounts.push_back(mount("bind", share, share, {"rbind"}));
  }
  return mounts;
}

Json processOf(const Draft& draft, const Words& command) {
  Json user = {{"uid", 0}, {"gid", 0}};
  Json capabilities = Json::array();
  if (draft.order.runtime == Runtime::Runc) {
    // bwrap needs it to map user 0, and drops it.
    capabilities.push_back("CAP_SETFCAP");
  } else {
    // gVisor cannot tell the user's further groups apart. The host's kernel has the last word.
    user["additionalGids"] = {kUnmapped};
  }
  return {
      {"args", command},
      {"env", {"PATH=" + draft.programFolder}},
      {"cwd", "/"},
      {"user", std::move(user)},
      {"noNewPrivileges", true},
      {"capabilities",
       {{"bounding", capabilities}, {"effective", capabilities}, {"permitted", capabilities}}},
  };
}

}  // namespace

std::string describeBundle(const Draft& draft, const Words& command) {
  Json namespaces;
  for (const char* type : {"mount", "pid", "ipc", "uts"}) {
    namespaces.push_back({{"type", type}});
  }
  if (!draft.role.isGuest()) namespaces.push_back({{"type", "network"}});
  // A guest's root is the sandbox around the runtime, with its files, /tmp and network.
  const Json bundle = {
      {"ociVersion", "1.0.2"},
      {"hostname", "jailbox"},
      {"root", {{"path", draft.role.isGuest() ? "/" : kRoot}, {"readonly", !draft.role.isGuest()}}},
      {"process", processOf(draft, command)},
      {"mounts", mountsOf(draft)},
      {"linux", {{"namespaces", std::move(namespaces)}}},
  };
  return bundle.dump();
}

void addBundle(Draft& draft, const Words& command) {
  const std::string description = describeBundle(draft, command);
  draft.order.mounts.insert(
      draft.order.mounts.end(),
      {{Mount::Devices, "/dev"},
       {Mount::Memory, "/tmp"},
       {Mount::Memory, kRoot},
       {Mount::Text, std::string(kBundleFolder) + "/config.json", description}});
}

Words outermostPlaces(const Draft& draft) {
  Words places;
  for (const Mount& mount : draft.order.mounts) {
    const auto holds = [&](const std::string& it) { return mount.place.starts_with(it + '/'); };
    if (std::ranges::none_of(places, holds)) places.push_back(mount.place);
  }
  return places;
}

}  // namespace supervisor::launcher
