#include "ipc/tunnels.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>

namespace ipc {
namespace {

// Further ones wait in their listener's queue. Each side may open so many.
constexpr size_t kMaxTunnels = 128;
constexpr std::chrono::milliseconds kPauseWhenTunnelsAreFull{50};
// An honest peer leaves unread no more than a window for each, and the frames around that.
constexpr size_t kMaxUnreadByPeer = 4 * kMaxTunnels * kStreamWindow;

}  // namespace

Tunnels::Tunnels(Loop& loop, Fd stream, Side side, Dial dial)
    : loop_(loop),
      dial_(std::move(dial)),
      link_(loop, std::move(stream), kMaxFlowFrame,
            {.onFrame = [this](const Frame& frame) { receive(frame.as<Tunnel>()); },
             .onClosed =
                 [this](std::string_view fault) {
                   if (!fault.empty()) throw ProtocolError("a tunnel broke: " + std::string(fault));
                   loop_.stop();
                 }}),
      nextNumber_(side == Side::Guest ? 1 : 2) {}

void Tunnels::serve(Fd listener, Door door) {
  acceptAt(entrances_.emplace_back(loop_, std::move(listener), door));
}

void Tunnels::acceptAt(Entrance& entrance) {
  const auto again = [this, &entrance] { acceptAt(entrance); };
  if (connections_.size() >= kMaxTunnels) {
    return entrance.pause.start(kPauseWhenTunnelsAreFull, again);
  }
  Fd client(accept4(entrance.listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
  // Out of descriptors, the listener stays readable.
  if (!client && errno != EAGAIN) return entrance.pause.start(kPauseWhenTunnelsAreFull, again);
  entrance.watch.onceReadable(again);
  if (!client) return;
  const uint32_t number = std::exchange(nextNumber_, nextNumber_ + 2);
  send(number, [&](Tunnel::Builder message) { message.setOpen(entrance.door); });
  join(number, std::move(client));
}

void Tunnels::receive(Tunnel::Reader message) {
  if (link_.backlog() > kMaxUnreadByPeer) throw ProtocolError("it stopped listening");
  const uint32_t number = message.getNumber();
  const auto found = connections_.find(number);
  if (message.isOpen()) {
    if (number % 2 == nextNumber_ % 2 || found != connections_.end()) {
      throw ProtocolError("it took a number that is not its own");
    }
    return join(number, connections_.size() < 2 * kMaxTunnels ? dial_(message.getOpen()) : Fd());
  }
  // This was on its way when the connection ended.
  if (found == connections_.end()) return;
  if (!message.isFlow()) return cut(number);
  const Flow::Reader flow = message.getFlow();
  Connection& connection = found->second;
  if (flow.isTaken() || flow.isRefused()) return connection.source.value().receive(flow);
  connection.sink.value().receive(flow);
}

void Tunnels::join(uint32_t number, Fd socket) {
  Fd reading(fcntl(socket.get(), F_DUPFD_CLOEXEC, 0));
  Fd writing(fcntl(socket.get(), F_DUPFD_CLOEXEC, 0));
  const int fd = socket.get();
  Connection& connection = connections_[number];
  connection.socket = std::move(socket);
  if (!reading || !writing) return reset(number);
  setNonBlocking(fd);
  // The sender has already chosen how to group its bytes.
  const int on = 1;
  setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);

  const SendFlow sendFlow = [this, number](const auto& fill) {
    send(number, [&](Tunnel::Builder message) { fill(message.initFlow()); });
  };
  // Later, because each destroys the pump that calls it.
  const auto onEnded = [this, number] { loop_.post([this, number] { forgetIfEnded(number); }); };
  const auto readOrReset = [this, number, &connection](int from, std::span<char> space) -> ssize_t {
    const ssize_t size = read(from, space.data(), space.size());
    if (size < 0 && errno != EAGAIN) connection.wasReset = true;
    if (size > 0 || !connection.wasReset) return size;
    loop_.post([this, number] { reset(number); });
    errno = EBUSY;
    return -1;
  };
  const auto writeNotingReset = [&connection](int to, std::string_view bytes) {
    const ssize_t size = write(to, bytes.data(), bytes.size());
    if (size < 0 && errno == ECONNRESET) connection.wasReset = true;
    return size;
  };
  const auto onWritten = [fd, onEnded] {
    shutdown(fd, SHUT_WR);
    onEnded();
  };
  connection.sink.emplace(loop_, std::move(writing), sendFlow, onWritten, writeNotingReset);
  connection.source.emplace(loop_, std::move(reading), sendFlow, onEnded, readOrReset).pump();
}

void Tunnels::forgetIfEnded(uint32_t number) {
  std::erase_if(connections_, [&](const auto& entry) {
    const Connection& it = entry.second;
    return entry.first == number && it.source.value().ended() && it.sink.value().ended();
  });
}

void Tunnels::reset(uint32_t number) {
  send(number, [](Tunnel::Builder message) { message.setReset(); });
  cut(number);
}

// A stream that was cut short must not look complete.
void Tunnels::cut(uint32_t number) {
  const auto gone = connections_.extract(number);
  const linger none{.l_onoff = 1, .l_linger = 0};
  if (gone) setsockopt(gone.mapped().socket.get(), SOL_SOCKET, SO_LINGER, &none, sizeof none);
}

void Tunnels::send(uint32_t number, const std::function<void(Tunnel::Builder)>& fill) {
  Draft<Tunnel> message;
  message->setNumber(number);
  fill(*message);
  link_.send(message);
}

}  // namespace ipc
