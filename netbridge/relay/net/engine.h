#pragma once

// One client's Engine.IO 4 session and the Socket.IO inside it, whichever transport carries them.

#include <list>
#include <string>
#include <vector>

#include "netbridge/relay/net/occupant.h"

namespace netbridge::relay {

/// Carries an engine's packets, and keeps it alive.
class Transport {
 public:
  virtual ~Transport() = default;

  /// A packet waits in the engine.
  virtual void wake() = 0;

  /// The engine has closed, or moved to another transport.
  virtual void release() = 0;

  virtual uint64_t bytesSent() const = 0;
};

/// What a WebSocket carries the packets of.
class Speaker : public Occupant {
 public:
  virtual bool isOpen() const = 0;
  virtual size_t largestMessage() const = 0;
  /// For any bytes from the client, also in the middle of a message.
  virtual void noteHeard() = 0;
  virtual void receive(std::string_view message) = 0;
  /// As for a Socket.
  virtual void cut() = 0;

  /// Null if none waits. It stays in its place until takePacket().
  const std::string* nextPacket() const { return waiting_.empty() ? nullptr : &waiting_.front(); }
  std::string takePacket();

 protected:
  using Occupant::Occupant;

  void addPacket(std::string packet) { waiting_.push_back(std::move(packet)); }
  virtual void noteTaken(size_t size) = 0;

 private:
  std::list<std::string> waiting_;
};

class Engine final : public Speaker, public Socket {
 public:
  enum class Start { WithPolling, WithWebSocket };

  Engine(std::shared_ptr<Site> site, const Address& client, Transport& transport, Start start);

  /// While the client polls, whoever knows this can act as the client.
  const std::string& id() const { return id_; }

  /// Sends the handshake.
  void open();

  /// Goes on over a WebSocket, with the packets that still wait.
  void upgradeTo(Transport& transport);

  bool isAdmitted() const { return phase_ == Phase::Admitted; }

  size_t largestMessage() const override;
  void noteHeard() override;
  void receive(std::string_view message) override;

  const std::string& address() const override { return address_; }
  bool isOpen() const override { return !isClosed() && phase_ != Phase::Leaving; }
  void admit(Handlers handlers) override;
  void refuse(std::string_view message) override;
  void send(std::string_view packet) override;
  void probe(std::function<void(bool)> onResult) override;
  void dismiss() override;
  void drop() override;
  void cut() override;

 private:
  enum class Phase { Opening, Joining, Admitted, Leaving };

  void join(std::string_view auth);
  void refuseSpace(std::string_view space);
  void leave(std::string lastPacket, std::chrono::seconds patience);
  void enqueue(std::string packet);
  void ping();
  void answerProbes(bool alive);

  void noteTaken(size_t size) override;
  void closing() override { transport_->release(); }
  void closed() override;
  uint64_t bytesTaken() const override { return takenEarlier_ + transport_->bytesSent(); }

  std::string id_;
  Address client_;
  std::string address_;
  /// It may be gone once this is closed.
  Transport* transport_;
  bool polls_;
  uint64_t takenEarlier_ = 0;

  Phase phase_ = Phase::Opening;
  Handlers handlers_;
  bool wantsNotice_ = true;
  bool isCut_ = false;

  size_t backlog_ = 0;

  bool heard_ = false;
  std::vector<std::function<void(bool)>> probes_;
  ipc::Timer probeDeadline_;
};

}  // namespace netbridge::relay
