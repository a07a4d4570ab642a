// Does what needs the host's network and files, then hands over to the service.

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "ipc/handover.h"
#include "netbridge/protocol/message_buffer.h"
#include "netbridge/relay/program/commands.h"
#include "netbridge/relay/program/connector_process.h"
#include "netbridge/relay/program/keeper.h"
#include "netbridge/relay/program/listener.h"
#include "netbridge/relay/program/state_folder.h"
#include "netbridge/relay/relay_key.h"
#include "policy/budget.h"
#include "policy/confine/profiles.h"
#include "policy/units.h"

namespace netbridge::relay {
namespace {

constexpr size_t kMaxPem = 256 << 10;

// As much as a bridge with that limit takes.
size_t payloadFor(const std::string& maxFileSize) {
  const uint64_t size =
      maxFileSize.empty() ? policy::Limits().fileSize : policy::parseSize(maxFileSize);
  if (size == 0 || size > policy::kFileSizeCeiling) {
    throw std::invalid_argument(fmt::format("--max-file-size is from 1 byte to {}",
                                            policy::formatSize(policy::kFileSizeCeiling)));
  }
  return MessageBuffer(size).maxSize();
}

Retention retentionFor(const std::string& keep) {
  if (keep.empty()) return {.time = std::chrono::days(90)};
  if (keep == "forever") return {};
  try {
    const std::chrono::seconds time = policy::parseDuration(keep);
    if (time.count() > 0)
      return {std::min<std::chrono::seconds>(time, std::chrono::years(1000)), true};
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(fmt::format("--keep: {}; or forever", error.what()));
  }
  throw std::invalid_argument("--keep takes a time above 0, such as 30d, or forever");
}

std::string readPem(const std::string& file) {
  if (file.empty()) return "";
  const std::string what = "cannot read " + file;
  const ipc::Fd fd(ipc::check(open(file.c_str(), O_RDONLY | O_CLOEXEC), what));
  std::string text = ipc::readAll(fd.get(), kMaxPem + 1, what);
  // An empty text would mean plain HTTP.
  if (text.find("-----BEGIN ") == std::string::npos || text.size() > kMaxPem) {
    throw std::runtime_error(
        fmt::format("{} is not a PEM file of up to {}", file, policy::formatSize(kMaxPem)));
  }
  return text;
}

Setup setupFor(const Options& options) {
  if (options.certificate.empty() != options.privateKey.empty()) {
    throw std::invalid_argument("TLS needs both --cert and --key");
  }
  return {
      .server = {.certificateChain = readPem(options.certificate),
                 .privateKey = readPem(options.privateKey),
                 .proxies = options.proxies,
                 .maxPayload = payloadFor(options.maxFileSize)},
      .origins = options.origins,
      .url = options.url.empty() ? "" : checkedUrl(options.url),
      .retention = retentionFor(options.keep),
  };
}

/// What both kinds of relay begin with.
struct Start {
  explicit Start(const Options& options)
      : setup(setupFor(options)),
        secure(!options.certificate.empty()),
        listener(Listener::open(options.listen, secure || options.allowPlainHttp)),
        url(setup.url.empty() ? listener.url(secure) : setup.url) {
    sockets.push_back(std::move(listener.socket));
  }

  Setup setup;
  bool secure;
  Listener listener;
  std::string url;
  std::vector<ipc::Fd> sockets;
};

// bwrap and the service inherit the mask, so a signal to all of us still ends things in order.
ipc::Fd divertStopSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  ipc::check(sigprocmask(SIG_BLOCK, &signals, nullptr), "sigprocmask");
  return ipc::Fd(ipc::check(signalfd(-1, &signals, SFD_CLOEXEC), "signalfd"));
}

}  // namespace

void serve(const Options& options) {
  const bool isAlone = options.servers.databaseUrl.empty();
  ipc::Fd connector = isAlone ? ipc::Fd() : startConnector(options.servers, &options.state);
  Start start(options);
  const StateFolder state(options.state);
  // One among many takes only its key from there, so those on one machine may share a folder.
  if (isAlone) state.claim();
  start.setup.key = state.key();
  const std::string publicKey = RelayKey(start.setup.key).publicKey();
  if (isAlone) state.noteUrl(start.url);
  if (!isAlone) start.sockets.push_back(std::move(connector));
  start.setup.isAmongMany = !isAlone;
  start.setup.printedUrl = start.url;
  const ipc::Fd stop = divertStopSignals();
  // Anybody can cause a warning, which must not end the relay if its reader has left.
  signal(SIGPIPE, SIG_IGN);
  Keeper keeper(start.setup, isAlone ? state.path() : "", std::move(start.sockets));

  policy::confine(policy::relayKeeperProfile());
  const std::string walls = keeper.awaitReport();
  ipc::writeAll(STDOUT_FILENO,
                fmt::format("jailbox-relay is listening on {}://{}\n  URL    {}\n  Key    {}\n"
                            "  State  {}\n  Walls  bubblewrap, {}\n",
                            start.secure ? "https" : "http", start.listener.address, start.url,
                            publicKey, state.path().native(), walls),
                "cannot print");
  keeper.keepUntil(stop.get());
}

void servePrivately(const Options& options) {
  Start start(options);
  start.setup.key = StateFolder(options.state).key();
  const std::string publicKey = RelayKey(start.setup.key).publicKey();
  start.setup.onlyJob = options.terms();
  // The buyer's bridge could not match the certificate to a loopback address.
  start.setup.hasSideDoor = start.secure || !start.listener.isLoopback;
  std::string buyerAddress = start.listener.address;
  if (start.setup.hasSideDoor) {
    Listener door = Listener::open("127.0.0.1:0", false);
    buyerAddress = door.address;
    start.sockets.push_back(std::move(door.socket));
  }
  const ipc::Fd supervisor(STDIN_FILENO);
  ipc::handOver(supervisor, ipc::makeMemoryFile(start.setup.encode()));
  for (const ipc::Fd& socket : start.sockets) ipc::handOver(supervisor, socket);
  ipc::writeAll(STDOUT_FILENO, fmt::format("{} http://{} {}\n", start.url, buyerAddress, publicKey),
                "cannot print");
}

}  // namespace netbridge::relay
