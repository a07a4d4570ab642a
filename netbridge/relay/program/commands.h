#pragma once

// The subcommands. They throw std::invalid_argument for wrong usage.

#include <string>
#include <vector>

#include "netbridge/relay/connector/servers.h"
#include "netbridge/relay/store/store.h"

namespace netbridge::relay {

constexpr const char* kDefaultAddress = "127.0.0.1:8441";

/// What the command line said.
struct Options {
  Terms terms() const { return {.supervised = !standard, .write = write}; }

  std::string state;
  Servers servers;
  std::string url;
  std::string job;
  bool write = false;
  bool standard = false;
  bool json = false;
  bool revoke = false;
  bool all = false;
  std::string listen = kDefaultAddress;
  std::string certificate;
  std::string privateKey;
  bool allowPlainHttp = false;
  std::vector<std::string> proxies;
  std::vector<std::string> origins;
  std::string maxFileSize;
  std::string keep;
};

void showKey(const Options& options);
void manageOperators(const Options& options);
void createJob(const Options& options);
void listJobs(const Options& options);
void abortJob(const Options& options);
void copyRelay(const Options& options);
void serve(const Options& options);

/// For `jailbox share`, which has confined this process. It prepares a relay with one job and its
/// database in memory, and sends that service's descriptors from kSetup on through standard input.
/// It prints three words: the URL for the agent and that for the buyer, and the public key.
void servePrivately(const Options& options);

}  // namespace netbridge::relay
