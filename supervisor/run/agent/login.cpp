#include "supervisor/run/agent/login.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <sstream>
#include <system_error>

#include "ipc/digest.h"
#include "supervisor/record/files.h"
#include "supervisor/record/state_folder.h"
#include "supervisor/record/trees.h"
#include "supervisor/run/agent/account.h"

namespace supervisor {
namespace {

constexpr std::chrono::seconds kLongestRenewal{30};
constexpr size_t kShortestLoginToken = 32;

Path placeOfLogin(const Preset& preset) {
  return Path("logins") / keyOfName(preset.name);
}

std::string sharedNameOf(std::string place) {
  std::ranges::replace(place, '/', '%');
  return "home%" + place;
}

std::string accountFileOf(const std::string& place) {
  return "account-of-" + sharedNameOf(place);
}

std::string digestOfLogin(const std::string& bytes) {
  return bytes.empty() ? "" : ipc::sha256Hex(bytes);
}

void putOrRemove(int folder, const std::string& name, const std::string& bytes) {
  if (bytes.empty()) {
    unlinkat(folder, name.c_str(), 0);
  } else {
    replaceFile(folder, name, bytesOf(bytes));
  }
}

bool isListenedOn(uint16_t port) {
  constexpr std::string_view kListening = "0A";
  for (const char* table : {"/proc/net/tcp", "/proc/net/tcp6"}) {
    std::ifstream lines(table);
    for (std::string line; std::getline(lines, line);) {
      std::string number;
      std::string local;
      std::string remote;
      std::string state;
      std::istringstream(line) >> number >> local >> remote >> state;
      if (state == kListening && local.ends_with(fmt::format(":{:04X}", port))) return true;
    }
  }
  return false;
}

}  // namespace

bool Login::Sides::ownIsNew() const {
  // One that is empty is being written.
  return !own.empty() && digestOfLogin(own) != agreedDigest;
}

bool Login::Sides::sharedIsNew() const {
  return digestOfLogin(shared) != agreedDigest;
}

Login::Login(const Preset& preset, Path home)
    : preset_(preset),
      folder_(versionedFolder(placeOfLogin(preset))),
      home_(std::move(home)),
      agreements_(home_.parent_path() / "login") {
  makeFolders(openWithoutLinks(home_.parent_path(), O_PATH).get(), agreements_.filename());
  const ipc::Fd turn = takeTurn();
  for (const std::string& place : preset.logins) {
    makeWay(openWithoutLinks(home_, O_PATH).get(), place);
    const Sides sides = look(place);
    if (sides.ownIsNew() && !objectionTo(place, sides.own).empty()) continue;
    const bool isLatest = sides.ownIsNew() && (!sides.sharedIsNew() || sides.shared.empty());
    isLatest ? share(place, sides.own) : bring(place, sides);
  }
}

bool Login::exists() const {
  return std::ranges::any_of(preset_.logins, [&](const std::string& place) {
    return statusOf(folder_ / sharedNameOf(place)).has_value();
  });
}

// The agreement is read first and written last, so that no other run makes old bytes seem new.
Login::Sides Login::look(const Path& place) const {
  const std::string name = sharedNameOf(place);
  return {readPlainFile(agreements_ / name).value_or(""), readPlainFile(home_ / place).value_or(""),
          readPlainFile(folder_ / name).value_or("")};
}

ipc::Fd Login::takeTurn() const {
  ipc::Fd folder = openWithoutLinks(folder_, O_RDONLY | O_DIRECTORY);
  ipc::check(flock(ipc::check(folder.get(), folder_.native()), LOCK_EX), folder_.native());
  return folder;
}

std::string Login::objectionTo(const Path& place, const std::string& login) const {
  if (preset_.isMereLogin != nullptr && !preset_.isMereLogin(login)) {
    return fmt::format("~/{} holds more than a login, so it stays with this project",
                       place.native());
  }
  const std::optional<std::string> account = readPlainFile(folder_ / accountFileOf(place));
  if (!account || *account == accountOf(login, preset_)) return "";
  return fmt::format(
      "~/{} has another account or key than your other projects, so it stays with this one; to "
      "share it, delete {}",
      place.native(), folder_.native());
}

// Of two agents that renew at once, one is refused, and then drops its tokens or the whole file.
bool Login::hasLostRace(const Sides& sides) const {
  if (std::chrono::steady_clock::now() >= racingUntil_) return false;
  const std::string account = accountOf(sides.own, preset_);
  return sides.own.size() + kShortestLoginToken <= sides.shared.size() &&
         (account.empty() || account == accountOf(sides.shared, preset_));
}

std::string Login::exchange() try {
  const ipc::Fd turn = takeTurn();
  std::string fault;
  for (const std::string& place : preset_.logins) {
    if (std::string objection = exchange(place); !objection.empty()) fault = std::move(objection);
  }
  return fault;
} catch (const std::system_error& error) {
  return error.what();
}

std::string Login::exchange(const Path& place) {
  const Sides sides = look(place);
  const bool isRemoved =
      !sides.shared.empty() && !openWithoutLinks(home_ / place, O_PATH) && errno == ENOENT;
  if (sides.sharedIsNew()) racingUntil_ = std::chrono::steady_clock::now() + kLongestRenewal;
  const bool hasLost = (sides.ownIsNew() || isRemoved) && hasLostRace(sides);
  if (sides.ownIsNew() && !hasLost) {
    if (std::string objection = objectionTo(place, sides.own); !objection.empty()) return objection;
    share(place, sides.own);
  } else if (hasLost || sides.sharedIsNew()) {
    bring(place, sides);
  } else if (isRemoved) {
    share(place, "");
  }
  return "";
}

void Login::share(const Path& place, const std::string& bytes) const {
  const std::string name = sharedNameOf(place);
  const ipc::Fd folder = openWithoutLinks(folder_, O_PATH);
  // It outlasts a logout, which is in the agent's power too.
  if (!statusOf(accountFileOf(place), folder.get())) {
    putOrRemove(folder.get(), accountFileOf(place), accountOf(bytes, preset_));
  }
  putOrRemove(folder.get(), name, bytes);
  putOrRemove(openWithoutLinks(agreements_, O_PATH).get(), name, digestOfLogin(bytes));
}

void Login::bring(const Path& place, const Sides& sides) const {
  if (sides.own != sides.shared) {
    const ipc::Fd folder = makeFolders(openWithoutLinks(home_, O_PATH).get(), place.parent_path());
    putOrRemove(folder.get(), place.filename(), sides.shared);
  }
  if (!sides.sharedIsNew()) return;
  putOrRemove(openWithoutLinks(agreements_, O_PATH).get(), sharedNameOf(place),
              digestOfLogin(sides.shared));
}

void publishLoginPort(RunSettings& run) {
  const Preset& preset = *run.preset;
  if (preset.loginPort == 0 || run.network == "none" || !run.profile.empty()) return;
  const auto isShared = [&](const std::string& place) {
    return statusOf(stateFolder() / placeOfLogin(preset) / sharedNameOf(place)).has_value();
  };
  // A port that is in use would stop the start.
  if (isatty(STDIN_FILENO) != 0 && std::ranges::none_of(preset.logins, isShared) &&
      std::ranges::count(run.ports, preset.loginPort) == 0 && !isListenedOn(preset.loginPort)) {
    run.ports.push_back(preset.loginPort);
  }
}

}  // namespace supervisor
