// The subcommands that work on the state folder, whether or not a relay serves from it.

#include <fmt/core.h>
#include <unistd.h>

#include "netbridge/relay/json.h"
#include "netbridge/relay/program/commands.h"
#include "netbridge/relay/program/listener.h"
#include "netbridge/relay/program/state_folder.h"
#include "netbridge/relay/relay_key.h"
#include "policy/confine/profiles.h"
#include "policy/units.h"

namespace netbridge::relay {
namespace {

void printLine(const std::string& text) {
  ipc::writeAll(STDOUT_FILENO, text + "\n", "cannot print");
}

// The database was last written by a process that faces the network.
Store openConfined(const StateFolder& state) {
  policy::confine(policy::relayDatabaseProfile(state.path()));
  return Store(state.path() / kDatabaseFile);
}

std::string urlFor(const Options& options, const StateFolder& state) {
  const std::string url = options.url.empty() ? state.url() : options.url;
  return checkedUrl(url.empty() ? fmt::format("http://{}", kDefaultAddress) : url);
}

}  // namespace

void showKey(const Options& options) {
  printLine(RelayKey(StateFolder(options.state).key()).publicKey());
}

void manageOperators(const Options& options) {
  Store store = openConfined(StateFolder(options.state));
  if (options.revoke) return store.credentials().revokeAll(0);
  printLine(store.credentials().issue(Role::Operator, 0, policy::nowMs()));
}

void createJob(const Options& options) {
  const std::string job = options.job.empty() ? randomToken(8) : options.job;
  if (!isJobId(job)) {
    throw std::invalid_argument(
        "a job's name has up to 128 letters, digits, - _ and ., and starts with no dot");
  }
  const StateFolder state(options.state);
  const std::string url = urlFor(options, state);
  const auto made = openConfined(state).createSession(job, options.terms(), policy::nowMs());
  if (!made) {
    throw std::runtime_error(
        fmt::format("the job {} has a live session; end that, or choose another name", job));
  }
  if (options.json) {
    return printLine(json::serialize(json::object{{"apiUrl", url},
                                                  {"jobId", job},
                                                  {"agentToken", made->agentToken},
                                                  {"mcpUrl", url + "/mcp"},
                                                  {"uid", made->uid},
                                                  {"command", made->command(url)}}));
  }
  printLine(fmt::format(
      "For the buyer, to run in the project within a day:\n  {0}\n\n"
      "For the agent:\n  MCP URL     {1}/mcp\n  API URL     {1}\n  Job ID      {2}\n"
      "  Credential  {3}\n\n"
      "The relay keeps only hashes of the UID and the credential, and cannot show them again.",
      made->command(url), url, job, made->agentToken));
}

}  // namespace netbridge::relay
