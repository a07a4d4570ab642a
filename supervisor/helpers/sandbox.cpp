#include "supervisor/helpers/sandbox.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "policy/confine/profiles.h"
#include "policy/spare_name.h"
#include "supervisor/helpers/launcher.h"
#include "supervisor/launcher/exposed.h"
#include "supervisor/settings/diagnostics.h"

namespace supervisor {
namespace {

namespace fs = std::filesystem;

// bwrap's time for mounts grows with the square of their number: 1,000 take two seconds.
constexpr size_t kMaxMasks = 200;

// Or a wall or git would go missing in silence. Only once, as later the terminal may be an agent's.
void warnOfPassingOver(const fs::path& program) {
  static std::set<fs::path> told;
  const std::string advice = told.insert(program).second ? launcher::adviceOnExposed(program) : "";
  if (!advice.empty()) showWarning(fmt::format("passing over {}: {}", program.native(), advice));
}

}  // namespace

launcher::Order orderFor(std::string role, std::vector<std::string> arguments, Sandbox sandbox,
                         const std::array<int, 3>& streams) {
  launcher::Order order{.role = std::move(role),
                        .arguments = std::move(arguments),
                        .descriptors = {streams.begin(), streams.end()},
                        .exposed = sandbox.project.spellings.roots,
                        .namespaces = std::move(sandbox.entrance),
                        .runtime = sandbox.runtime,
                        .mounts = std::move(sandbox.mounts),
                        .tools = std::move(sandbox.tools),
                        .networkSteps = std::move(sandbox.networkSteps),
                        .sharesNetwork = sandbox.sharesNetwork,
                        .hasImage = sandbox.hasImage,
                        .usesHostSockets = sandbox.usesHostSockets};
  for (const int descriptor : sandbox.passed) order.pass(descriptor);
  if (sandbox.report) order.report = order.pass(*sandbox.report);
  if (sandbox.user) order.owner = {sandbox.user->user, sandbox.user->group};
  return order;
}

policy::Distrust distrustFor(const Project& project) {
  return [&project](const fs::path& program) {
    if (project.contains(program)) return true;
    const auto question = launcher::Message::of(launcher::Request::Distrusts, program.native());
    if (!askLauncher(question).take<bool>()) return false;
    warnOfPassingOver(program);
    return true;
  };
}

std::string_view programOf(Runtime runtime) {
  return runtime == Runtime::Gvisor ? "runsc" : name(runtime);
}

std::optional<fs::path> findRuntime(Runtime runtime, const Project& project) {
  return policy::findOnPath(programOf(runtime), distrustFor(project));
}

void shareInternet(Sandbox& sandbox) {
  sandbox.sharesNetwork = true;
  for (const char* file :
       {"/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf", "/etc/gai.conf"}) {
    sandbox.mounts.push_back({Mount::ReadOnlyIfPresent, file, file});
  }
  // One file, not /etc/ssl, which also holds private keys.
  const std::string trusted = policy::kTrustedCertificates;
  if (const char* chosen = getenv("SSL_CERT_FILE"); chosen != nullptr && *chosen != '\0') {
    sandbox.mounts.push_back({Mount::ReadOnly, trusted, fs::absolute(chosen)});
  } else {
    sandbox.mounts.push_back({Mount::ReadOnlyIfPresent, trusted, trusted});
  }
}

void shareProject(Sandbox& sandbox, const policy::Access& access, bool writable) {
  const std::optional<StageMount>& stage = sandbox.project.stage;
  const fs::path& root = stage ? stage->source : sandbox.project.root;
  if (stage) sandbox.entrance = stage->entrance;
  sandbox.mounts.push_back(
      {writable ? Mount::Writable : Mount::ReadOnly, policy::kWorkspace, root});
  std::vector<Mount> masks;
  for (const fs::directory_entry& entry : fs::directory_iterator(stage ? stage->lookout : root)) {
    // bwrap would follow a link. The worker's resolver judges where it leads.
    if (entry.is_symlink()) continue;
    const std::string name = entry.path().filename();
    // The committer settles what a crash has left, and cannot remove what a mount covers.
    if (writable && policy::isSpareName(name)) continue;
    const std::string target = fs::path(policy::kWorkspace) / name;
    const policy::Standing standing = access.standing(policy::RelativePath() / name);
    if (standing.hidden && !(entry.is_directory() && standing.passable)) {
      masks.push_back({entry.is_directory() ? Mount::Blank : Mount::ReadOnly, target, "/dev/null"});
    } else if (standing.reserved) {
      sandbox.mounts.push_back({Mount::ReadOnly, target, root / name});
    }
  }
  if (masks.size() > kMaxMasks) {
    showWarning(
        fmt::format("{} entries at the project's top are hidden; mounts cover {} of them, "
                    "and the worker's own checks the rest",
                    masks.size(), kMaxMasks));
    // Dot files sort early, and with them .git and .env.
    std::ranges::sort(masks, {}, &Mount::place);
    masks.resize(kMaxMasks);
  }
  sandbox.mounts.insert(sandbox.mounts.end(), masks.begin(), masks.end());
}

}  // namespace supervisor
