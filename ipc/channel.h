#pragma once

#include <chrono>
#include <optional>
#include <string_view>

#include "ipc/fd.h"
#include "ipc/frame.h"

namespace ipc {

/// Blocking frames over a stream socket. Link is the counterpart for an event loop.
class Channel {
 public:
  Channel(Fd socket, size_t maxFrame) : socket_(std::move(socket)), reader_(maxFrame) {}

  /// The channel to the supervisor, which a child finds on its standard input.
  static Channel inherit(size_t maxFrame) { return {Fd(0), maxFrame}; }

  /// `attached`, if given, is a descriptor of which the peer gets a copy.
  template <typename Schema>
  void send(Draft<Schema>& message, int attached = -1) {
    sendEncoded(message.encode(), attached);
  }

  /// For what Draft::encode() returned.
  void sendEncoded(std::string_view frame, int attached = -1);

  /// Empty once the peer has closed its end. Descriptors are dropped unless `attached` is given.
  std::optional<Frame> receive(Fd* attached = nullptr);

  /// Whether a frame has begun to arrive, or the peer is gone.
  bool hasInput() const;

  /// Makes send() and receive() throw when the peer stalls for this long.
  void setTimeout(std::chrono::seconds timeout);

  void setMaxFrame(size_t maxFrame) { reader_.setMaxSize(maxFrame); }

  int fd() const { return socket_.get(); }

  /// Gives up the socket, between two frames.
  Fd release() && { return std::move(socket_); }

 private:
  size_t readSome(std::span<char> space, Fd* attached);

  Fd socket_;
  FrameReader reader_;
};

}  // namespace ipc
