#include "netbridge/bridge/junction41/buyer.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "ipc/bytes.h"
#include "netbridge/bridge/junction41/calls.h"
#include "netbridge/bridge/junction41/payloads.h"
#include "netbridge/bridge/socketio/client.h"
#include "netbridge/bridge/uplink.h"
#include "policy/text.h"

namespace netbridge::junction41 {
namespace {

using namespace std::chrono_literals;
using socketio::Client;
using Delivery = Client::Delivery;
using Report = ipc::FromBridge::Builder;

constexpr auto kPingEvery = 30s;
constexpr std::chrono::milliseconds kFirstRetry = 250ms;
constexpr std::chrono::milliseconds kLongestRetry = 5s;
constexpr auto kTimeToConfirm = 400ms;
constexpr auto kTimeToFinish = 2s;
constexpr auto kTimeToAttest = 4s;

constexpr size_t kMaxQuote = 300;
constexpr size_t kMaxToken = 256;

constexpr std::string_view eventFor(ipc::Command command) {
  constexpr std::string_view kEvents[] = {"", "jailbox:pause", "jailbox:resume", "jailbox:accept",
                                          "jailbox:abort"};
  const auto index = static_cast<size_t>(command);
  return index < std::size(kEvents) ? kEvents[index] : "";
}

class Buyer {
 public:
  Buyer(ipc::Loop& loop, ipc::Fd supervisor, const Setting& setting, sovguard::Client* sovguard,
        const socketio::Route& route, Credential credential)
      : loop_(loop),
        route_(route),
        credential_(std::move(credential)),
        uplink_(loop, std::move(supervisor), setting, sovguard,
                {[this](auto order) { obey(order); }, [this] { advance(); }}),
        client_(loop, "/jailbox", setting.maxFileSize,
                {.onJoined = [this] { joined(); },
                 .onEvent = [this](std::string_view name,
                                   Message payload) { hear(name, std::move(payload)); },
                 .onProgress = [this] { advance(); },
                 .onEnded = [this](auto ending, const auto& why) { ended(ending, why); }}),
        calls_(setting, uplink_, client_),
        pingTimer_(loop),
        retryTimer_(loop),
        leaveTimer_(loop),
        exitTimer_(loop) {}

 private:
  void obey(ipc::ToBridge::Reader order) {
    if (order.isConnect()) {
      announcement_ = Announcement::from(order.getConnect());
      connect();
    } else if (order.isCommand()) {
      command(order.getCommand());
    } else if (order.isCheckpoint()) {
      checkpoint_ = checkpointPayload(order.getCheckpoint());
      sendCheckpoint();
    } else if (order.isOutcome()) {
      client_.emit("jailbox:outcome", outcomePayload(order.getOutcome()), Delivery::AnyConnection);
    } else if (order.isFinish()) {
      finish(order.getFinish());
    } else {
      throw ipc::ProtocolError("a message does not apply to a relay");
    }
  }

  /// Does whatever the last event has made possible.
  void advance() {
    if (uplink_.finishing()) return leaveOnceHeard();
    // Holding calls back is what bounds the answers that wait for a connection.
    if (client_.joined() && !over_ && client_.backlog() < kMaxBacklog) uplink_.forwardCalls();
    client_.setReading(!uplink_.congested());
  }

  void connect() { client_.connect(route_, authPayload(credential_)); }

  void joined() {
    everJoined_ = connected_ = true;
    retryDelay_ = kFirstRetry;
    uplink_.tell([](Report report) { report.setConnected(); });
    calls_.expectRepeats();
    announce();
    sendCheckpoint();
    // It may have gone down with the old connection. Only our relay is known to take it twice.
    if (!relayKey_.empty()) command(unconfirmed_);
    ping();
    advance();
  }

  void announce() {
    // First, so that our relay can turn away a second log before the session is active.
    client_.emit("jailbox:session_key", sessionKeyPayload(announcement_), Delivery::ThisConnection);
    size_t names = announcement_.allowed.size();
    while (!client_.emit("jailbox:pre_scan_done", preScanPayload(announcement_, names),
                         Delivery::ThisConnection) &&
           names > 0) {
      names /= 2;
    }
  }

  // It passes all that waits, so the last one is ahead of `accept`.
  void sendCheckpoint() {
    if (!checkpoint_.empty())
      client_.emit("jailbox:checkpoint", checkpoint_, Delivery::ThisConnection);
  }

  void ping() {
    client_.emit("jailbox:ping", "", Delivery::ThisConnection);
    pingTimer_.start(kPingEvery, [this] { ping(); });
  }

  void command(ipc::Command command) {
    unconfirmed_ = command;
    if (!eventFor(command).empty()) client_.emit(eventFor(command), "", Delivery::AnyConnection);
  }

  void hear(std::string_view event, Message payload) {
    if (event == "jailbox:attestation") return takeAttestation();
    if (over_) return;
    if (event == "jailbox:status_changed") {
      hearStatus(payload.value);
    } else if (event == "jailbox:session_ended") {
      endSession("the relay ended the session" + aside(textField(payload.value, "reason")));
    } else if (uplink_.finishing()) {
      return;
    } else if (event == "mcp:call") {
      calls_.submit(std::move(payload));
    } else if (event == "mcp:cancel") {
      calls_.cancel(payload.value);
    } else if (event == "jailbox:relay_key") {
      takeRelayKey(decodeKey(textField(payload.value, "publicKey")));
    } else if (event == "jailbox:reconnect_token") {
      takeToken(textField(payload.value, "token"));
    } else if (event == "jailbox:agent_done") {
      notice("The agent says that it is done.");
    } else if (event == "jailbox:agent_disconnected") {
      notice("The agent has disconnected.");
    } else if (event == "jailbox:lockout") {
      notice(fmt::format(
          "The relay has locked out an address{} for {} minutes, after 5 wrong credentials. Those "
          "who have got in from there before are still served.",
          aside(textField(payload.value, "address")), countField(payload.value, "minutes")));
    } else if (event == "ws:error") {
      notice(fmt::format("The relay reports an error{}{}", aside(textField(payload.value, "code")),
                         aside(textField(payload.value, "message"))));
    }
    advance();
  }

  void hearStatus(const json::value& payload) {
    const std::string_view status = textField(payload, "status");
    if (status == "completed" || status == "aborted") {
      return endSession(fmt::format("the relay marked the session {}{}", status,
                                    aside(textField(payload, "reason"))));
    }
    if (uplink_.finishing() || (status != "paused" && status != "active")) return;
    const bool paused = status == "paused";
    if (paused == (unconfirmed_ == ipc::Command::PAUSE)) unconfirmed_ = ipc::Command::UNSET;
    if (std::exchange(relayPaused_, paused) == paused) return;
    uplink_.tell([&](Report report) { report.setRelayPaused(paused); });
  }

  void takeRelayKey(const std::string& key) {
    if (key.empty() || std::exchange(relayKey_, key) == key) return;
    uplink_.tell([&](Report report) { report.setRelayKey(ipc::bytes(key)); });
  }

  // Our relay takes a reconnect token only once, and gives this one for later connections.
  void takeToken(std::string_view token) {
    if (!token.empty() && token.size() <= kMaxToken) credential_ = {std::string(token), true};
  }

  void takeAttestation() {
    if (!std::exchange(awaitsAttestation_, false)) return;
    const std::string_view line = attestationIn(client_.eventText());
    if (!line.empty())
      uplink_.tell([&](Report report) { report.setAttestation(ipc::bytes(line)); });
    advance();
  }

  void ended(Client::Ending ending, const std::string& why) {
    if (uplink_.finishing()) return quit();
    if (over_) return;
    if (!everJoined_) return failToStart(ending, why);
    if (ending == Client::Ending::Dismissed) return endSession("the relay closed the session");
    if (ending == Client::Ending::Refused) {
      return endSession("the relay refused to take the session back" + aside(why));
    }
    if (std::exchange(connected_, false)) {
      uplink_.tell([&](Report report) { report.setDisconnected(ipc::bytes(why)); });
    }
    retryTimer_.start(retryDelay_, [this] { connect(); });
    retryDelay_ = std::min(2 * retryDelay_, kLongestRetry);
  }

  void failToStart(Client::Ending ending, const std::string& why) {
    const std::string& relay = route_.endpoint.authority;
    const std::string message =
        ending == Client::Ending::Lost
            ? fmt::format(
                  "cannot connect to the relay at {}: {}. Check --relay (or J41_API_URL) "
                  "and your network.",
                  relay, why)
            : fmt::format(
                  "the relay at {} refused the connection{}. Check the {}: it may be "
                  "mistyped, expired or in use.",
                  relay, aside(why), credential_.isReconnectToken ? "reconnect token" : "UID");
    over_ = true;
    uplink_.tell([&](Report report) { report.setFailed(ipc::bytes(message)); });
  }

  void endSession(const std::string& why) {
    over_ = true;
    if (uplink_.finishing()) return;
    uplink_.tell([&](Report report) { report.setRelayEnded(ipc::bytes(why)); });
  }

  void finish(ipc::ToBridge::Finish::Reader order) {
    retryTimer_.cancel();
    if (!client_.joined()) return quit();
    awaitsAttestation_ = order.getCommand() == ipc::Command::ACCEPT && !relayKey_.empty() && !over_;
    exitTimer_.start(awaitsAttestation_ ? kTimeToAttest : kTimeToFinish, [this] { quit(); });
    if (order.getCommand() == ipc::Command::UNSET) return client_.leave();
    const std::string_view log = ipc::view(order.getLog());
    if (log.empty() || !client_.emit("jailbox:audit_log", auditLogPayload(announcement_, log),
                                     Delivery::AnyConnection)) {
      notice("The audit log is too large for the relay, and was not sent. Your copy is whole.");
    }
    command(order.getCommand());
    client_.setReading(true);
    leaveOnceHeard();
  }

  // A Socket.IO server drops the events that reach it together with the goodbye. So that waits
  // until the relay confirms the end, or has had the time to.
  void leaveOnceHeard() {
    if (client_.backlog() > 0) return;
    endSent_ = true;
    if (awaitsAttestation_) return;
    if (over_) return client_.leave();
    if (!leaveTimer_.running()) leaveTimer_.start(kTimeToConfirm, [this] { client_.leave(); });
  }

  void quit() {
    if (everJoined_ && !over_ && !endSent_) notice("The relay could not be told of the end.");
    loop_.stop();
  }

  void notice(const std::string& line) {
    uplink_.tell([&](Report report) { report.setNotice(ipc::bytes(line)); });
  }

  /// The relay's own words for the buyer, in brackets, without our secret should they repeat it.
  std::string aside(std::string_view words) const {
    if (words.empty()) return "";
    const std::string& secret = credential_.secret;
    std::string text(policy::clipUtf8(words, kMaxQuote + secret.size()));
    for (size_t at = 0; !secret.empty() && (at = text.find(secret, at)) != std::string::npos;) {
      text.replace(at, secret.size(), secret.size(), '*');
      at += secret.size();
    }
    return fmt::format(" ({})", policy::clipUtf8(text, kMaxQuote));
  }

  ipc::Loop& loop_;
  const socketio::Route& route_;
  Credential credential_;
  Announcement announcement_;
  Uplink uplink_;
  Client client_;
  Calls calls_;
  ipc::Timer pingTimer_;
  ipc::Timer retryTimer_;
  ipc::Timer leaveTimer_;
  ipc::Timer exitTimer_;
  std::chrono::milliseconds retryDelay_ = kFirstRetry;
  std::string checkpoint_;  // The latest.
  std::string relayKey_;    // Only our own relay has one.
  ipc::Command unconfirmed_ = ipc::Command::UNSET;
  bool awaitsAttestation_ = false;
  bool everJoined_ = false;
  bool connected_ = false;           // As the supervisor last heard.
  std::optional<bool> relayPaused_;  // Unset until the relay has given its view.
  bool endSent_ = false;
  bool over_ = false;  // The relay has had its last word.
};

}  // namespace

socketio::Route prepareRoute(std::string_view url, const socketio::Surroundings& surroundings) {
  return socketio::Route::prepare(socketio::Endpoint::parse(url, "/ws"), surroundings);
}

void serveRelay(const policy::Confined&, ipc::Loop& loop, ipc::Fd supervisor,
                const Setting& setting, sovguard::Client* sovguard, const socketio::Route& route,
                Credential credential) {
  Buyer buyer(loop, std::move(supervisor), setting, sovguard, route, std::move(credential));
  loop.run();
}

}  // namespace netbridge::junction41
