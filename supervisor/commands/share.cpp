#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "supervisor/commands/charter.h"
#include "supervisor/commands/commands.h"
#include "supervisor/serve/serve.h"
#include "supervisor/serve/share/private_relay.h"

namespace supervisor {
namespace {

/// Returns the real standard output. All else that is printed goes to standard error.
ipc::Fd reserveOutput() {
  ipc::Fd output(ipc::check(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0), "fcntl"));
  ipc::check(dup2(STDERR_FILENO, STDOUT_FILENO), "dup2");
  return output;
}

int run(const Arguments& arguments) {
  const ipc::Fd jsonOutput = arguments.has("json") ? reserveOutput() : ipc::Fd();
  Settings settings = loadSettings(Transport::Relay, arguments);
  charterServing(settings, PrivateRelay::argumentsFor(settings, arguments));
  PrivateRelay relay(Project::open(settings.dir));
  relay.admit(settings);
  const auto invite = [&](Audience& audience) {
    audience.field("Signer", relay.publicKey() + " (the relay's key, for jailbox verify --key)");
    if (!jsonOutput) return relay.invitation().show(audience);
    ipc::writeAll(jsonOutput.get(), relay.invitation().json() + "\n", "cannot print the JSON");
  };
  const auto fail = [&] {
    throw std::runtime_error("the session cannot go on without its relay: " + relay.complaint());
  };
  return serve(std::move(settings), {invite, relay.lifeline(), fail});
}

}  // namespace

Command shareCommand() {
  std::vector<Option> options = PrivateRelay::options();
  options.push_back({"json", "", "Print what the agent needs as JSON, and all else on stderr"});
  // Those of a relay session, less the ones that name its relay.
  std::ranges::copy(settingOptions(Transport::Stdio), std::back_inserter(options));
  return {"share", "DIR", "Serve a remote agent, through a relay of your own", options, run};
}

}  // namespace supervisor
