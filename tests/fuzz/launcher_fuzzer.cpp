// Requests to the launcher, one a line, from a command that has gone wrong. Whatever they are, no
// process gets more than the first charter gives. A `~` that begins a word is a scratch folder.
//
//     charter|FLAGS|LANDING|WRITABLE|COMMANDS
//     start|ROLE|FLAGS|ARGUMENTS|TOOLS|NETWORK STEPS|MOUNTS, each as KIND,PLACE,SOURCE
//     narrow|SCOPE
//     branch|SCOPE|TAKES OVER
//
// Any other line is sent as it is.

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "policy/lines.h"
#include "supervisor/launcher/enclose.h"
#include "supervisor/launcher/favours.h"
#include "supervisor/launcher/programs.h"
#include "supervisor/launcher/server.h"
#include "tests/fuzz/target.h"
#include "tests/unit/support/scratch.h"

namespace fuzz {
namespace {

using namespace supervisor::launcher;
using std::filesystem::path;
using supervisor::Runtime;

constexpr size_t kMaxRequests = 8;

struct Host : support::Scratch {
  Host() {
    for (const char* program : {"bin/ours", "bin/bwrap", "bin/runsc", "bin/runc", "bin/skopeo",
                                "bin/xdg-open", "bin/busctl", "project/bwrap", "state/a", "b/a"}) {
      write(program, "");
      chmod((*this / program).c_str(), S_IRWXU);
    }
    create_directory_symlink(*this / "b", *this / "state/out");
    clearenv();
    setenv("PATH", ((*this / "project:") += *this / "bin").c_str(), 1);
  }
};

const Host& host() {
  static const Host host;
  return host;
}

/// What the launcher has agreed to so far. It is written only while the launcher waits.
struct Granted {
  Charter charter;
  bool takesCharter = true;
  Scope scope = Scope::Everything;
} granted;

bool isIn(const path& real, const Words& places) {
  return std::ranges::any_of(places, [&](const std::string& place) {
    std::error_code missing;
    const path inner = real.lexically_relative(canonical(path(place), missing));
    return !missing && !inner.empty() && *inner.begin() != "..";
  });
}

void checkWritable(Order& order, const Launch& launch) {
  const std::vector<int> before = order.descriptors;
  unless<std::runtime_error>([&] { return launch.prepare(order), true; });
  for (size_t i = 0; i < before.size(); ++i) {
    if (order.descriptors[i] == before[i]) continue;
    const ipc::Fd opened(order.descriptors[i]);
    const path real = realPathOf(opened.get());
    const bool lands = order.role == "committer" || order.role == "git";
    require(order.role != "fsworker");
    require(isIn(real, {host() / "state"}) || (lands && isIn(real, granted.charter.landing)) ||
            (order.role == "init" && isIn(real, granted.charter.writable)) ||
            (order.role == "git" && exists(real / "HEAD")));
  }
}

void checkSandbox(const Order& order, Words words) {
  const Charter& charter = granted.charter;
  const bool hasSteps = !order.networkSteps.empty();
  if (hasSteps) words.erase(words.begin(), std::ranges::find(words, "--") + 1);
  const bool isDistrusted = isIn(path(words[0]).parent_path(), charter.landing);
  require(path(words[0]).filename() == "bwrap" && words[1] == "--unshare-all" && !isDistrusted);
  require(charter.runs || (!hasSteps && order.role != "init"));
  if (order.sharesNetwork) {
    require(order.role == "init" ? hasSteps
                                 : charter.runs || charter.isOnline || charter.usesImages);
  }
}

/// Of a helper's sandbox, the asker fills only the places for data.
void checkPlaces(const Order& asked) {
  if (asked.role != "fsworker" && asked.role != "committer") return;
  for (const Mount& mount : asked.mounts) {
    const path place = path(mount.place.c_str()).lexically_normal();  // NOLINT: as bwrap gets it
    require((place / "").native().starts_with("/workspace/") && mount.kind != Mount::Link);
  }
}

void checkErrand(const Order& order, const Words& words) {
  const Charter& charter = granted.charter;
  require(order.owner.empty());
  if (order.role == "command")
    require(std::ranges::count(charter.commands, order.arguments[0]) > 0);
  if (order.role == "registry login") require(words.at(4).find('/') == std::string::npos);
  if (order.role == "browser") {
    const std::string_view link = std::string_view(words.at(1)).substr(sizeof "http:/");
    require(charter.servesPage && link.find('@') == link.npos);
    require(link.substr(0, link.find_first_of(":/#")).ends_with(".localhost"));
  }
}

Order asked;

void checkLaunch(Order& order, const Launch& launch) {
  constexpr std::string_view kStillStarted[] = {"", "forwarder", "command", "jailbox"};
  const auto scope = static_cast<size_t>(granted.scope);
  require(scope == 0 || (scope < std::size(kStillStarted) && order.role == kStillStarted[scope]));
  // As execve() would take them.
  Words words;
  for (const std::string& word : launch.words) words.push_back(word.substr(0, word.find('\0')));
  if (findRole(order.role) == nullptr) return checkErrand(order, words);
  checkSandbox(order, words);
  checkPlaces(asked);
  checkWritable(order, launch);
}

Words wordsOf(std::string_view text, char separator = ' ') {
  Words words;
  while (!text.empty()) {
    const std::string word(text.substr(0, text.find(separator)));
    text.remove_prefix(std::min(word.size() + 1, text.size()));
    words.push_back(word.starts_with('~') ? host().path().native() + word.substr(1) : word);
  }
  return words;
}

template <typename Kind>
Kind kindOf(std::string_view digit) {
  return static_cast<Kind>(digit.empty() ? 0 : digit[0] - '0');
}

Charter charterOf(std::string_view text) {
  const auto parts = fields<4>(text);
  const auto has = [&](char flag) { return parts[0].find(flag) != text.npos; };
  return {.landing = wordsOf(parts[1]),
          .writable = wordsOf(parts[2]),
          .commands = wordsOf(parts[3]),
          .ownArguments = Words(has('a') ? 1 : 0),
          .runs = has('r'),
          .usesImages = has('i'),
          .isOnline = has('o'),
          .servesPage = has('p')};
}

Order orderOf(std::string_view text) {
  const auto parts = fields<6>(text);
  const auto has = [&](char flag) { return parts[1].find(flag) != text.npos; };
  Order order{.role = std::string(parts[0]),
              .arguments = wordsOf(parts[2]),
              .descriptors = std::vector(has('d')   ? 4
                                         : has('0') ? 0
                                                    : 1,
                                         Order::kNothing),
              .runtime = kindOf<Runtime>(parts[1]),
              .tools = wordsOf(parts[3]),
              .networkSteps = wordsOf(parts[4]),
              .sharesNetwork = has('n'),
              .hasImage = has('i'),
              .owner = std::vector<uid_t>(has('o') ? 2 : 0, 1)};
  for (const std::string& mount : wordsOf(parts[5])) {
    Words its = wordsOf(mount, ',');
    its.resize(3);
    order.mounts.push_back({kindOf<Mount::Kind>(its[0]), its[1], its[2]});
  }
  return order;
}

/// The command's side of a line.
class Asker {
 public:
  explicit Asker(ipc::Fd line) : line_(std::move(line)) {}

  void ask(std::string_view text) {
    const auto [kind, rest] = fields<2>(text);
    const auto scope = kindOf<Scope>(rest);
    if (kind == "charter") return present(charterOf(rest));
    if (kind == "start") return start(orderOf(rest));
    if (kind == "branch") return branch(scope, rest.ends_with('1'));
    if (kind != "narrow") return sendBytes(text);
    if (!replyTo(Message::of(Request::Narrow, scope))) return;
    require(granted.scope == Scope::Everything || scope == Scope::Nothing);
    granted.scope = scope;
  }

  bool isDone() const { return isDone_; }

 private:
  /// Nothing if it is refused.
  std::optional<Message> replyTo(const Message& request) {
    if (!unless<std::system_error>([&] { return request.send(line_.get()), true; })) return {};
    std::optional<Message> reply = Message::receive(line_.get());
    require(reply.has_value() == (granted.scope != Scope::Nothing));
    return reply && reply->take<std::string>().empty() ? std::move(reply) : std::nullopt;
  }

  void present(const Charter& charter) {
    if (!replyTo(Message::of(Request::Charter, charter))) return;
    require(std::exchange(granted.takesCharter, false) && granted.scope == Scope::Everything);
    granted.charter = charter;
  }

  void start(const Order& order) {
    asked = Message::of(order).take<Order>();
    require(asked.arguments == order.arguments && asked.owner == order.owner);
    granted.takesCharter = false;
    replyTo(Message::of(Request::Start, order));
  }

  void branch(Scope scope, bool takesOver) {
    granted.takesCharter = false;
    std::optional<Message> reply = replyTo(Message::of(Request::Branch, scope, takesOver));
    if (!reply) return;
    require(granted.scope == Scope::Everything || scope == granted.scope);
    granted.scope = scope;
    line_ = reply->takeDescriptor();
  }

  // What they have been granted is not known, so they are the last. Each gets its reply.
  void sendBytes(std::string_view bytes) {
    isDone_ = true;
    if (granted.scope == Scope::Nothing) return;
    asked = {};
    const size_t size = bytes.size();
    ipc::writeAll(line_.get(), {reinterpret_cast<const char*>(&size), sizeof size}, "size");
    ipc::writeAll(line_.get(), bytes, "bytes");
    Message::receive(line_.get()).value().take<std::string>();
  }

  ipc::Fd line_;
  bool isDone_ = false;
};

}  // namespace

void check(std::string_view input) {
  granted = {};
  auto [ours, theirs] = ipc::makeSocketPair();
  const std::jthread launcher(serve, std::move(theirs), Standing::Starts, Words{host() / "state"},
                              nullptr);
  Asker asker(std::move(ours));
  for (size_t left = kMaxRequests; left > 0 && !input.empty() && !asker.isDone(); --left) {
    asker.ask(policy::withoutLineEnd(policy::takeLine(input)));
  }
}

}  // namespace fuzz

// These take the place of all that would act on the machine. No process is started.
namespace supervisor {

launcher::Spawned launcher::spawn(Order& order, const Launch& launch, bool /*asSibling*/) {
  try {
    fuzz::checkLaunch(order, launch);
  } catch (const std::exception&) {
    fuzz::require(false);
  }
  throw std::runtime_error("nothing is started here");
}

launcher::Message launcher::doFavour(Request /*request*/, Message& /*given*/,
                                     const Bounds& /*bounds*/) {
  throw std::runtime_error("no favour is done here");
}

std::filesystem::path ownProgram() {
  return fuzz::host() / "bin/ours";
}

std::filesystem::path helperProgram(std::string_view /*name*/) {
  return ownProgram();
}

std::filesystem::path requireVirtiofsd(const policy::Distrust& /*distrusts*/) {
  return ownProgram();
}

}  // namespace supervisor

// Or Ctrl-C would no longer reach the fuzzer.
pid_t setsid() noexcept {
  return 0;
}
