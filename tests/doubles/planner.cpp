// Begins as `jailbox COMMAND` does, and then takes one step that no command of ours would:
//
//     planner COMMAND PROJECT STEP [WORD...]
//
// Its charter lets changes land in PROJECT, and allows the shell command `true`. It prints "done",
// or why the step has failed. As the COMMAND `free`, it is not confined. A byte 01 stands for NUL.

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <map>

#include "supervisor/helpers/launcher.h"
#include "supervisor/helpers/process.h"
#include "supervisor/launcher/begin.h"

namespace {

using supervisor::Process;
using supervisor::launcher::Order;
using supervisor::launcher::Words;

// A helper that has started finds no supervisor, and leaves. Only the launcher's words count.
void startOrThrow(Order order) {
  auto [complaints, errors] = ipc::makePipe();
  order.descriptors = {Process::kNothing, Process::kNothing, errors.get()};
  const Process process(std::move(order));
  errors = {};
  const std::string said = ipc::readAll(complaints.get(), 1024, "cannot hear it");
  if (said.starts_with("the launcher")) throw std::runtime_error(said.substr(0, said.find('\n')));
}

void connectTo(const Words& words) {
  sockaddr_un address{.sun_family = AF_UNIX};
  words.at(0).copy(address.sun_path, sizeof address.sun_path - 1);
  const ipc::Fd made(socket(AF_UNIX, SOCK_STREAM, 0));
  ipc::check(connect(made.get(), reinterpret_cast<sockaddr*>(&address), sizeof address), "connect");
}

// ROLE, rw or ro, SOURCE, and each PLACE for it.
void mountFor(const Words& words) {
  const auto kind = words.at(1) == "rw" ? policy::Mount::Writable : policy::Mount::ReadOnly;
  Order order{words[0]};
  for (size_t i = 3; i < words.size(); ++i) order.mounts.push_back({kind, words[i], words[2]});
  startOrThrow(std::move(order));
}

void start(const Words& words) {
  startOrThrow({words.at(0), {words.begin() + 1, words.end()}});
}

void take(const std::string& step, const Words& words) {
  const std::map<std::string, void (*)(const Words&)> steps = {
      {"write", [](const Words& it) { ipc::check(creat(it.at(0).c_str(), 0600), "write"); }},
      {"execute",
       [](const Words&) { ipc::check(execl("/bin/echo", "echo", "done", nullptr), "exec"); }},
      {"socket", [](const Words&) { ipc::check(socket(AF_INET, SOCK_STREAM, 0), "socket"); }},
      {"connect", connectTo},
      {"mount", mountFor},
      {"start", start},
      {"online", [](const Words& it) { startOrThrow({.role = it.at(0), .sharesNetwork = true}); }},
      {"network", [](const Words& it) { startOrThrow({.role = "proxy", .networkSteps = it}); }},
      {"charter", [](const Words&) { supervisor::presentCharter({.runs = true}); }},
      {"late",
       [](const Words& it) {
         supervisor::narrowLine(supervisor::launcher::Scope::Forwarders);
         start(it);
       }},
  };
  steps.at(step)(words);
  std::puts("done");
}

}  // namespace

int main(int argc, char** argv) try {
  Words words(argv, argv + argc);
  for (std::string& word : words) std::ranges::replace(word, '\x01', '\0');
  std::optional<supervisor::LauncherLine> line;
  if (words.at(1) != "free") {
    auto beginning = supervisor::launcher::begin({argv, argv + argc}, nullptr);
    line.emplace(std::move(beginning.line), beginning.launcher);
    supervisor::presentCharter({.landing = {words.at(2)},
                                .commands = {"true"},
                                .runs = words[1] == "run",
                                .servesPage = words[1] == "web"});
  }
  take(words.at(3), {words.begin() + 4, words.end()});
  return 0;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
