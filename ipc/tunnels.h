#pragma once

#include <list>
#include <map>

#include "ipc/link.h"
#include "ipc/pumps.h"
#include "ipc/vm.capnp.h"

namespace ipc {

/// Carries connections between a VM and its host, over one stream. Each side has one of these.
class Tunnels {
 public:
  enum class Side { Host, Guest };

  /// What a connection leads to: a port, or from kFirstSocket on, one of the plan's sockets.
  using Door = uint32_t;
  static constexpr Door kFirstSocket = UINT16_MAX + 1;

  /// Returns a connected socket, or an unset one to refuse.
  using Dial = std::function<Fd(Door)>;

  /// The loop stops when the peer is gone, and throws when that breaks the protocol.
  Tunnels(Loop& loop, Fd stream, Side side, Dial dial);
  Tunnels(const Tunnels&) = delete;

  /// Joins each connection that `listener` accepts to that door on the other side.
  void serve(Fd listener, Door door);

 private:
  struct Entrance {
    Entrance(Loop& loop, Fd listener, Door door)
        : listener(std::move(listener)),
          door(door),
          watch(loop, this->listener.get()),
          pause(loop) {}

    Fd listener;
    Door door;
    Watch watch;
    Timer pause;
  };

  struct Connection {
    Fd socket;
    std::optional<Source> source;
    std::optional<Sink> sink;
    /// The kernel tells only one call of a reset. To a later read it looks like a proper end.
    bool wasReset = false;
  };

  void acceptAt(Entrance& entrance);
  void receive(Tunnel::Reader message);
  void join(uint32_t number, Fd socket);
  void forgetIfEnded(uint32_t number);
  void reset(uint32_t number);
  void cut(uint32_t number);
  void send(uint32_t number, const std::function<void(Tunnel::Builder)>& fill);

  Loop& loop_;
  Dial dial_;
  Link link_;
  uint32_t nextNumber_;
  std::list<Entrance> entrances_;
  std::map<uint32_t, Connection> connections_;
};

}  // namespace ipc
