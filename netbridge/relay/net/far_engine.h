#pragma once

// A client that polls may open its WebSocket at another relay than the one that has its engine.
// That relay then polls in the client's place, so the engine stays where it is.

#include "netbridge/relay/net/engine.h"
#include "netbridge/relay/net/errand.h"

namespace netbridge::relay {

class FarEngine final : public Speaker {
 public:
  FarEngine(std::shared_ptr<Site> site, std::string id, Transport& transport)
      : Speaker(std::move(site)), id_(std::move(id)), transport_(transport) {}

  /// The two steps of changing over. If the engine does not agree, this closes instead.
  void hurry(ipc::Callback then);
  void takeOver(ipc::Callback then);

  bool isOpen() const override { return !isClosed() && !ended_; }
  size_t largestMessage() const override;
  void noteHeard() override;
  void receive(std::string_view message) override;
  void cut() override;

 private:
  std::weak_ptr<Errand> ask(std::string_view method, std::string body = "",
                            std::function<void(const Response&)> then = {});
  void poll();
  void takeAnswer(std::string_view body);
  void noteTaken(size_t /*size*/) override;
  void closing() override { transport_.release(); }
  void closed() override;
  uint64_t bytesTaken() const override { return transport_.bytesSent(); }

  std::string id_;
  /// It may be gone once this is closed.
  Transport& transport_;
  bool hasTakenOver_ = false;
  bool admitted_ = false;
  bool ended_ = false;
  std::weak_ptr<Errand> poll_;
  std::chrono::steady_clock::time_point lastTold_ = std::chrono::steady_clock::now();
};

}  // namespace netbridge::relay
