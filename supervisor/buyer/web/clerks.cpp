#include "supervisor/buyer/web/clerks.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <stdexcept>

#include "supervisor/buyer/web/line.h"
#include "supervisor/helpers/process.h"

namespace supervisor::web {
namespace {

constexpr int kLineSocket = STDERR_FILENO + 1;

struct Clerk {
  std::string_view name;
  /// Either this, or a command of ours.
  void (*serve)(Line&, const std::string& subject);
  std::initializer_list<const char*> command;
};

// All that the page can have done.
const Clerk kClerks[] = {
    {"survey", surveyAll},
    {"session", attendSession},
    {"log", followLog},
    {"stage", showStage},
    {"commits", showCommits},
    {"apply", applyStage},
    {"discard", discardInStage},
    {"pause", nullptr, {"pause"}},
    {"resume", nullptr, {"resume"}},
    {"accept", nullptr, {"accept"}},
    {"abort", nullptr, {"abort"}},
    {"verify", nullptr, {"verify", "--json"}},
    {"diff", nullptr, {"diff", "--json"}},
    {"undo-plan", nullptr, {"undo", "--json", "--dry-run"}},
    {"undo", nullptr, {"undo", "--json", "--yes"}},
};

void work(const Clerk& clerk, const std::string& subject, Line& line) try {
  if (clerk.serve != nullptr) return clerk.serve(line, subject);
  runCommand(line, subject, {clerk.command.begin(), clerk.command.end()});
} catch (const std::exception& error) {
  line.fail(error.what());
}

const Clerk& clerkNamed(std::string_view name) {
  const Clerk* clerk = std::ranges::find(kClerks, name, &Clerk::name);
  if (clerk == std::end(kClerks)) throw std::invalid_argument("there is no such clerk");
  return *clerk;
}

}  // namespace

pid_t startClerk(std::string_view name, const std::string& subject, const ipc::Fd& line,
                 std::vector<std::string> exposed) {
  Process clerk({"jailbox",
                 {std::string(clerkNamed(name).name), subject},
                 {Process::kNothing, STDOUT_FILENO, STDERR_FILENO, line.get()},
                 std::move(exposed)});
  clerk.letGo();
  return clerk.id();
}

int workAsClerk(std::string_view name, const std::string& subject) try {
  Line line{ipc::Fd(kLineSocket)};
  work(clerkNamed(name), subject, line);
  return EXIT_SUCCESS;
} catch (const Line::HungUp&) {
  // Nobody is left to tell.
  return EXIT_SUCCESS;
} catch (const std::exception&) {
  return EXIT_FAILURE;
}

}  // namespace supervisor::web
