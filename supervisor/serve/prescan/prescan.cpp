#include "supervisor/serve/prescan/prescan.h"

#include <unistd.h>

#include <csignal>
#include <sstream>

#include "policy/confine/profiles.h"
#include "supervisor/helpers/apart.h"
#include "supervisor/helpers/bridge_client.h"
#include "supervisor/helpers/launcher.h"
#include "supervisor/serve/prescan/question.h"
#include "supervisor/serve/prescan/scan_worker.h"

namespace supervisor {
namespace {

constexpr size_t kMaxRows = 20;
// The names travel in one message to the relay, beside the hidden ones.
constexpr size_t kMaxNameBytes = 200'000;
constexpr std::string_view kAbortNotice = "\nAborted. Nothing reached the relay.\n";

// Nothing has been made that would need clearing up, and the worker dies with its parent.
void abortAtOnce(int /*signal*/) {
  [[maybe_unused]] const ssize_t written =
      write(STDERR_FILENO, kAbortNotice.data(), kAbortNotice.size());
  _exit(kAborted);
}

class ScopedHandler {
 public:
  ScopedHandler(int number, sighandler_t handler)
      : number_(number), previous_(signal(number, handler)) {}
  ScopedHandler(const ScopedHandler&) = delete;
  ScopedHandler& operator=(const ScopedHandler&) = delete;
  ~ScopedHandler() { signal(number_, previous_); }

 private:
  const int number_;
  const sighandler_t previous_;
};

// Only a bridge can judge the relay's address, and the buyer should hear of a wrong one before
// going through the report. This one is never told to connect.
void checkRelayAddress(const Project& project, const Settings& settings) {
  BridgeClient(project, settings, {}).awaitReady();
}

std::vector<std::string> asManyAsFit(std::vector<std::string> paths) {
  size_t bytes = 0;
  size_t count = 0;
  for (const std::string& path : paths) {
    bytes += path.size() + sizeof R"("",)";
    count += bytes <= kMaxNameBytes ? 1 : 0;
  }
  paths.resize(count);
  return paths;
}

// As in the session, a reader that has gone away stops nothing. A question would fail by itself.
void show(int screen, std::string_view text) try {
  ipc::writeAll(screen, text, "cannot show the report");
} catch (const std::system_error& error) {
  if (error.code().value() != EPIPE) throw;
}

// A report names the project's files, which anyone may have chosen, so it is read confined. The
// answer is empty for no. Otherwise it has the rules to add to --allow, an empty word, and the
// withheld files, each ended by a NUL.
std::string scanAndAsk(const Project& project, const Settings& settings, bool asks, int screen) {
  signal(SIGINT, SIG_IGN);  // The original speaks for both.
  std::optional<ScanWorker> worker(std::in_place, project, settings);
  confineForGood(policy::supervisorProfile(worker->child().withGrants({})));
  ScanReport report = worker->scan(/*includeIgnored=*/false, screen);
  worker.reset();
  show(screen, report.text(kMaxRows, /*numbered=*/asks));
  std::vector<std::string> allowed;
  if (asks && !askToStart(report, allowed, screen)) return "";
  std::string answer;
  for (const std::string& rule : allowed) answer += rule + '\0';
  answer += '\0';
  for (const std::string& path : asManyAsFit(report.withheld())) answer += path + '\0';
  return answer;
}

}  // namespace

bool preScan(const Project& project, Settings& settings, bool resumed, int screen) {
  const ScopedHandler ctrlC(SIGINT, abortAtOnce);
  const ScopedHandler closedPipe(SIGPIPE, SIG_IGN);
  const bool asks = !settings.yes && !resumed;
  if (asks) checkRelayAddress(project, settings);
  if (asks && isatty(STDIN_FILENO) == 0) {
    throw UsageError(
        "there is no terminal on which to confirm what the agent may see; check that with "
        "jailbox scan, and give --yes");
  }
  std::istringstream answer(runApart([&] { return scanAndAsk(project, settings, asks, screen); }));
  if (answer.view().empty()) {
    show(STDERR_FILENO, kAbortNotice.substr(1));
    return false;
  }
  std::string word;
  while (std::getline(answer, word, '\0') && !word.empty()) {
    if (asks) settings.access.allow.push_back(word);
  }
  while (std::getline(answer, word, '\0')) settings.withheld.push_back(word);
  return true;
}

}  // namespace supervisor
