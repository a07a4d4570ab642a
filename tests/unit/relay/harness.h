#pragma once

#include <gmock/gmock.h>

#include "netbridge/relay/hub.h"
#include "tests/unit/support/scratch.h"

namespace netbridge::relay {

struct FakeSocket : Socket {
  const std::string& address() const override { return from; }
  bool isOpen() const override { return open; }
  void admit(Handlers given) override { handlers = std::move(given); }
  void send(std::string_view packet) override { heard.emplace_back(packet); }
  void probe(std::function<void(bool)> callback) override { onProbed = std::move(callback); }
  void dismiss() override { open = false; }
  void drop() override { open = false; }

  void refuse(std::string_view message) override {
    refusal = message;
    open = false;
  }

  bool admitted() const { return handlers.onEvent != nullptr; }

  void say(std::string_view event, std::string_view payload = "{}") const {
    handlers.onEvent(packetOf(event, payload));
  }

  void vanish() {
    open = false;
    handlers.onClosed();
  }

  /// All that it has been sent since the last call.
  std::string take() {
    std::string all;
    for (const std::string& packet : std::exchange(heard, {})) all += packet;
    return all;
  }

  std::string from;
  bool open = true;
  Handlers handlers;
  std::string refusal;
  std::vector<std::string> heard;
  std::function<void(bool)> onProbed;
};

/// A hub with one job, on a clock that the test moves.
class RelayTest : public testing::Test {
 protected:
  using Client = std::shared_ptr<FakeSocket>;

  RelayTest() {
    restart();
    job = store->createSession("job", {.write = true}, nowMs).value();
  }

  void restart(std::chrono::milliseconds grace = policy::kGracePeriod) {
    hub.reset();
    store.emplace(scratch.path() / "relay.db");
    hub.emplace(loop, *store, key, Timing{[this] { return nowMs; }, grace});
  }

  void pass(std::chrono::milliseconds time) { nowMs += time.count(); }

  Client join(const json::object& auth, std::string address = "192.0.2.1") {
    auto client = std::make_shared<FakeSocket>();
    client->from = std::move(address);
    hub->join(client, json::serialize(auth));
    return client;
  }

  Client joinAsBuyer(const std::string& uid, std::string address = "192.0.2.1") {
    return join({{"type", "buyer"}, {"uid", uid}}, std::move(address));
  }

  Client activeBuyer() {
    Client buyer = joinAsBuyer(job.uid);
    buyer->say("jailbox:pre_scan_done");
    return buyer;
  }

  std::string issue(Role role) { return store->credentials().issue(role, job.row.number, nowMs); }
  Client joinAsAgent() { return join({{"type", "agent"}, {"token", issue(Role::Connect)}}); }
  policy::State state() { return store->session(job.row.number).state; }

  support::Scratch scratch;
  ipc::Loop loop;
  RelayKey key{RelayKey::generate()};
  int64_t nowMs = 1'800'000'000'000;
  std::optional<Store> store;
  std::optional<Hub> hub;
  NewSession job;
};

}  // namespace netbridge::relay
