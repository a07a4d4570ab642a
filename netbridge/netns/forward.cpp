#include "netbridge/netns/forward.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <optional>
#include <span>

#include "ipc/loopback.h"

namespace netbridge {
namespace {

// Further ones wait in the listener's queue.
constexpr size_t kMaxForwarded = 256;
constexpr std::chrono::milliseconds kPauseWhenFull{50};
constexpr size_t kForwardBuffer = size_t{64} << 10;

// Empty if it fails at once.
ipc::Fd dialLoopback(int family, uint16_t port) {
  const sockaddr_in four{
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  const sockaddr_in6 six{
      .sin6_family = AF_INET6, .sin6_port = htons(port), .sin6_addr = in6addr_loopback};
  ipc::Fd server(socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  const auto dial = [&](const auto& address) {
    return connect(server.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) ==
               0 ||
           errno == EINPROGRESS;
  };
  return server && (family == AF_INET ? dial(four) : dial(six)) ? std::move(server) : ipc::Fd();
}

/// One of a connection's two sockets, and what was read from it but not yet passed on.
struct Side {
  Side(ipc::Loop& loop, ipc::Fd connected) : socket(std::move(connected)), watch(loop, fd()) {
    // The sender has already chosen how to group its bytes.
    const int on = 1;
    setsockopt(fd(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  }

  int fd() const { return socket.get(); }

  bool hasFailed() const {
    int error = 0;
    socklen_t size = sizeof error;
    return getsockopt(fd(), SOL_SOCKET, SO_ERROR, &error, &size) != 0 || error != 0;
  }

  void resetOnClose() const {
    const linger none{.l_onoff = 1, .l_linger = 0};
    setsockopt(fd(), SOL_SOCKET, SO_LINGER, &none, sizeof none);
  }

  ipc::Fd socket;
  ipc::Watch watch;
  std::array<char, kForwardBuffer> buffer{};
  std::span<char> pending;
  bool drained = false;
  /// The kernel tells only one call of a reset. To a later recv() it looks like a proper end.
  bool wasReset = false;
};

}  // namespace

class Forward::Connection {
 public:
  Connection(Forward& forward, ipc::Fd client)
      : forward_(forward), client_(forward.loop_, std::move(client)) {}

  /// `onEnd` destroys this object.
  void start(ipc::Callback onEnd) {
    onEnd_ = std::move(onEnd);
    dial(AF_INET);
  }

 private:
  void dial(int family) {
    const auto failed = [this, family] { family == AF_INET ? dial(AF_INET6) : abort(); };
    server_.reset();
    ipc::Fd server = dialLoopback(family, forward_.port_);
    if (!server) return failed();
    server_.emplace(forward_.loop_, std::move(server));
    server_->watch.onceWritable([this, failed] {
      if (server_->hasFailed()) return failed();
      awaitInput(client_, *server_);
      awaitInput(*server_, client_);
    });
  }

  void awaitInput(Side& from, Side& to) {
    from.watch.onceReadable([this, &from, &to] { receive(from, to); });
  }

  void receive(Side& from, Side& to) {
    const ssize_t count = recv(from.fd(), from.buffer.data(), from.buffer.size(), 0);
    if (count < 0) return errno == EAGAIN ? awaitInput(from, to) : abort();
    if (count == 0 && from.wasReset) return abort();
    if (count == 0) {
      shutdown(to.fd(), SHUT_WR);
      return finish(from, to);
    }
    from.pending = std::span(from.buffer).first(count);
    passOn(from, to);
  }

  // Nothing more is read until this is done, so a slow reader slows the writer.
  void passOn(Side& from, Side& to) {
    const ssize_t count = send(to.fd(), from.pending.data(), from.pending.size(), MSG_NOSIGNAL);
    if (count < 0 && errno == ECONNRESET) to.wasReset = true;
    // What it said before it stopped listening, such as why, is still to be passed back.
    if (count < 0 && errno != EAGAIN) return finish(from, to);
    if (count > 0) from.pending = from.pending.subspan(count);
    if (from.pending.empty()) return awaitInput(from, to);
    to.watch.onceWritable([this, &from, &to] { passOn(from, to); });
  }

  void finish(Side& from, const Side& to) {
    from.drained = true;
    if (to.drained) end();
  }

  // A stream that was cut short must not look complete.
  void abort() {
    client_.resetOnClose();
    if (server_) server_->resetOnClose();
    end();
  }

  void end() { std::exchange(onEnd_, nullptr)(); }

  Forward& forward_;
  ipc::Callback onEnd_;
  Side client_;
  std::optional<Side> server_;
};

Forward::Forward(const policy::Confined&, ipc::Loop& loop, ipc::Fd listener)
    : loop_(loop),
      listener_(std::move(listener)),
      port_(ipc::portOf(listener_)),
      watch_(loop, listener_.get()),
      pause_(loop) {
  acceptNext();
}

Forward::~Forward() = default;

void Forward::acceptNext() {
  const auto again = [this] { acceptNext(); };
  if (connections_.size() >= kMaxForwarded) return pause_.start(kPauseWhenFull, again);
  ipc::Fd client(accept4(listener_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
  // Out of descriptors, the listener stays readable.
  if (!client && errno != EAGAIN) return pause_.start(kPauseWhenFull, again);
  watch_.onceReadable(again);
  if (!client) return;
  const auto connection = connections_.emplace(connections_.end(), *this, std::move(client));
  connection->start([this, connection] { connections_.erase(connection); });
}

}  // namespace netbridge
