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
#include "policy/text.h"
#include "supervisor/buyer/typed.h"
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

std::string writerFileOf(const std::string& place) {
  return "writer-of-" + sharedNameOf(place);
}

std::string refusalFileOf(const std::string& place) {
  return "refused-" + sharedNameOf(place);
}

std::string trustFileOf(const Path& project) {
  return "trusted-" + keyOfProject(project);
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

Login::Login(const Preset& preset, Path home, Path project)
    : preset_(preset),
      folder_(versionedFolder(placeOfLogin(preset))),
      home_(std::move(home)),
      project_(std::move(project)),
      agreements_(home_.parent_path() / "login"),
      expectsFirst_(!preset.hasKey) {
  makeFolders(openWithoutLinks(home_.parent_path(), O_PATH).get(), agreements_.filename());
  if (isatty(STDIN_FILENO) != 0 && isatty(STDERR_FILENO) != 0) {
    for (const std::string& place : preset.logins) ask(place);
  }
  const ipc::Fd turn = takeTurn();
  for (const std::string& place : preset.logins) {
    makeWay(openWithoutLinks(home_, O_PATH).get(), place);
    const Sides sides = look(place);
    expectsFirst_ &= sides.own.empty() && sides.shared.empty();
    if (sides.ownIsNew() && !objectionTo(place, sides.own).empty()) continue;
    const bool isLatest = sides.ownIsNew() && (!sides.sharedIsNew() || sides.shared.empty());
    if (!isLatest && isWithheld(sides)) caveat_ = caveatOf(place, sides);
    isLatest ? share(place, sides.own, isTrustedRenewal(place, sides)) : bring(place, sides);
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
          readPlainFile(folder_ / name).value_or(""), readPlainFile(folder_ / writerFileOf(place)),
          readPlainFile(agreements_ / refusalFileOf(place)).value_or("")};
}

ipc::Fd Login::takeTurn() const {
  ipc::Fd folder = openWithoutLinks(folder_, O_RDONLY | O_DIRECTORY);
  ipc::check(flock(ipc::check(folder.get(), folder_.native()), LOCK_EX), folder_.native());
  return folder;
}

std::string Login::objectionTo(const Path& place, const std::string& login) const {
  if (preset_.isMereLogin == nullptr || preset_.isMereLogin(login)) return "";
  return fmt::format("~/{} holds more than a login, so it stays with this project", place.native());
}

bool Login::isWithheld(const Sides& sides) const {
  if (!sides.sharedIsNew()) return false;
  // To log out of a login that was declined here must not cost this project its own.
  if (sides.shared.empty()) return !sides.refusedDigest.empty();
  const std::string writer = sides.writer.value_or("");
  return !writer.empty() && writer != project_;
}

bool Login::awaitsAnswer(const Sides& sides) const {
  return isWithheld(sides) && !sides.shared.empty() &&
         sides.refusedDigest != digestOfLogin(sides.shared);
}

std::string Login::howToAccept(const Sides& sides) const {
  return fmt::format(
      "the agent in {} has changed it; to accept that, start jailbox {} here on a terminal",
      sides.writer.value_or(""), preset_.name);
}

std::string Login::caveatOf(const Path& place, const Sides& sides) const {
  if (awaitsAnswer(sides)) return howToAccept(sides);
  return fmt::format("you have declined it here; to take that back, delete {}",
                     (agreements_ / refusalFileOf(place)).native());
}

// Not within a turn, for which the other runs would wait as long as the user thinks.
void Login::ask(const Path& place) const {
  ipc::Fd turn = takeTurn();
  const Sides seen = look(place);
  turn = {};
  if (!awaitsAnswer(seen)) return;
  const std::string writer = seen.writer.value_or("");
  const std::string question = fmt::format(
      "The agent in {} has changed the login of {}. That is how a renewal looks, but also a "
      "stranger's account, which would get your code. After a renewal, the old login may stop "
      "working.\nUse it in your other projects?",
      policy::escapeForTerminal(writer), preset_.title);
  if (!confirm(question, "shared")) {
    return putOrRemove(openWithoutLinks(agreements_, O_PATH).get(), refusalFileOf(place),
                       digestOfLogin(seen.shared));
  }
  if (!statusOf(folder_ / trustFileOf(writer)) &&
      confirm("Trust that project's later changes too?", "remembered")) {
    putOrRemove(openWithoutLinks(folder_, O_PATH).get(), trustFileOf(writer), writer);
  }
  turn = takeTurn();
  if (look(place).shared == seen.shared) accept(place, seen.shared);
}

bool Login::isTrustedRenewal(const Path& place, const Sides& sides) const {
  // While a change waits, this project's tokens may be spent, and must not replace the good ones.
  const bool isDeclined = isWithheld(sides) && !awaitsAnswer(sides);
  if (!sides.writer.value_or("").empty() && !isDeclined) return false;
  return statusOf(folder_ / trustFileOf(project_)) &&
         readPlainFile(folder_ / accountFileOf(place)).value_or("") ==
             accountOf(sides.own, preset_);
}

void Login::accept(const Path& place, const std::string& login) const {
  const ipc::Fd folder = openWithoutLinks(folder_, O_PATH);
  // Both outlast a logout, which is in the agent's power too.
  if (!login.empty()) putOrRemove(folder.get(), accountFileOf(place), accountOf(login, preset_));
  replaceFile(folder.get(), writerFileOf(place), bytesOf(""));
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
    const bool isFirst = expectsFirst_ && !sides.writer && sides.shared.empty();
    share(place, sides.own, isFirst || isTrustedRenewal(place, sides));
    hasMadeFirst_ |= isFirst;
  } else if (awaitsAnswer(sides)) {
    return howToAccept(sides);
  } else if (hasLost || sides.sharedIsNew()) {
    bring(place, sides);
  } else if (isRemoved) {
    share(place, "", /*isAccepted=*/true);
  }
  return "";
}

// In this order, a crash leaves no bytes accepted that should not be.
void Login::share(const Path& place, const std::string& bytes, bool isAccepted) const {
  const ipc::Fd folder = openWithoutLinks(folder_, O_PATH);
  if (!isAccepted) putOrRemove(folder.get(), writerFileOf(place), project_);
  putOrRemove(folder.get(), sharedNameOf(place), bytes);
  if (isAccepted) accept(place, bytes);
  agree(place, bytes);
}

void Login::bring(const Path& place, const Sides& sides) const {
  if (isWithheld(sides)) return;
  if (sides.own != sides.shared) {
    const ipc::Fd folder = makeFolders(openWithoutLinks(home_, O_PATH).get(), place.parent_path());
    putOrRemove(folder.get(), place.filename(), sides.shared);
  }
  if (sides.sharedIsNew()) agree(place, sides.shared);
}

void Login::agree(const Path& place, const std::string& bytes) const {
  const ipc::Fd folder = openWithoutLinks(agreements_, O_PATH);
  putOrRemove(folder.get(), sharedNameOf(place), digestOfLogin(bytes));
  putOrRemove(folder.get(), refusalFileOf(place), "");
}

void publishLoginPort(RunSettings& run) {
  const Preset& preset = *run.preset;
  if (preset.loginPort == 0 || preset.hasKey || run.network == "none" || !run.profile.empty())
    return;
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
