#include "supervisor/run/host_input.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "ipc/fd.h"
#include "policy/confine/bwrap.h"
#include "supervisor/helpers/process.h"
#include "supervisor/launcher/exposed.h"

namespace supervisor {
namespace {

constexpr size_t kMaxHostInput = size_t{1} << 20;
constexpr int kCommandNotFound = 127;

std::string readBounded(int fd) {
  std::string bytes =
      ipc::readAll(ipc::check(fd, "cannot open it"), kMaxHostInput + 1, "cannot read it");
  if (bytes.size() > kMaxHostInput) throw std::runtime_error("it is larger than 1 MiB");
  return bytes;
}

std::string adviceOnSearchPath() {
  for (const Path& folder : policy::searchPath()) {
    const std::string advice = launcher::adviceOnExposed(folder);
    if (!advice.empty()) return "; " + advice;
  }
  return "";
}

}  // namespace

bool HostInput::isExposed(const Path& path) const {
  return std::ranges::any_of(exposed_, [&](const Path& folder) { return isWithin(path, folder); });
}

const Trail::Link* HostInput::findExposedLink(const Trail& trail) const {
  const auto found =
      std::ranges::find_if(trail.links, [this](const auto& it) { return isExposed(it.place); });
  return found == trail.links.end() ? nullptr : &*found;
}

std::string HostInput::read(const Path& file) const {
  const Trail trail = follow(file);
  if (const Trail::Link* link = findExposedLink(trail)) {
    throw std::runtime_error(
        fmt::format("{} is a link, which a sandbox may have planted; name the real file",
                    link->place.native()));
  }
  // A shell's <(COMMAND) is a descriptor, whose link in /proc names no file.
  if (!trail.links.empty() && isWithin(trail.links.back().place, "/proc")) {
    return readBounded(ipc::Fd(open(trail.links.back().place.c_str(), O_RDONLY | O_CLOEXEC)).get());
  }
  // A password manager may serve a FIFO. One that was planted would hang the start.
  const bool exposed = isExposed(trail.end);
  if (exposed && hasType(trail.end, S_IFIFO)) {
    throw std::runtime_error("it is a FIFO, which a sandbox may have planted; keep it elsewhere");
  }
  return readBounded(
      openWithoutLinks(trail.end, O_RDONLY | O_NOCTTY | (exposed ? O_NONBLOCK : 0)).get());
}

std::string HostInput::outputOf(std::string errand, std::vector<std::string> arguments) const {
  // The PATH of a shell in the project often starts with .venv/bin or node_modules/.bin.
  std::vector<std::string> avoided(exposed_.begin(), exposed_.end());
  for (const Path& folder : policy::searchPath()) {
    if (findExposedLink(follow(folder)) != nullptr) avoided.push_back(folder);
  }
  // What is piped to jailbox is meant for the sandbox.
  const int input = isatty(STDIN_FILENO) != 0 ? STDIN_FILENO : Process::kNothing;
  auto [output, printing] = ipc::makePipe();
  Process shell(
      {std::move(errand), std::move(arguments), {input, printing.get(), STDERR_FILENO}, avoided});
  printing = {};
  std::string bytes = readBounded(output.get());
  std::optional<int> status;
  while (!status) status = shell.awaitExit(std::chrono::hours(1));
  if (*status == 0) return bytes;
  throw std::runtime_error("its command " + policy::describeExit(*status) +
                           (*status == kCommandNotFound ? adviceOnSearchPath() : ""));
}

std::string HostInput::fetch(const RunSettings::Secret& secret) const {
  if (secret.source == RunSettings::Secret::File) return read(secret.from);
  if (secret.source == RunSettings::Secret::Command) return run(secret.from);
  if (const char* value = getenv(secret.from.c_str())) return value;
  // After env:$TOKEN, the name is the secret.
  throw std::runtime_error("its variable is not set; after env:, give a name with no $");
}

}  // namespace supervisor
