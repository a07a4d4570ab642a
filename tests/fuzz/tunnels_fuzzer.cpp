// A VM's messages to its host's end of the tunnels, among the doings of the host's own peers. A
// door gets only bytes that were sent to it, and no descriptor is left over.

#include <fcntl.h>
#include <fuzzer/FuzzedDataProvider.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <csignal>

#include "ipc/bytes.h"
#include "ipc/tunnels.h"
#include "tests/fuzz/target.h"

namespace fuzz {
namespace {

using ipc::Fd;
using ipc::Tunnels;

constexpr size_t kDoors = 8;

/// Each byte that is sent says for which number it is meant.
char markOf(uint32_t number) {
  return static_cast<char>(number);
}

std::string takeAll(const Fd& socket) {
  std::string bytes;
  char space[ipc::kStreamChunk];
  for (ssize_t size = 0; (size = recv(socket.get(), space, sizeof space, MSG_DONTWAIT)) > 0;) {
    bytes.append(space, size);
  }
  return bytes;
}

class Host {
 public:
  Host() {
    auto [ours, theirs] = ipc::makeSocketPair();
    guest_ = std::move(theirs);
    tunnels_.emplace(loop_, std::move(ours), Tunnels::Side::Host,
                     [this](Tunnels::Door door) { return dial(door); });
    // An address of the family alone has the kernel choose a name.
    Fd listener(socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    require(bind(listener.get(), address(), sizeof address_.sun_family) == 0);
    require(listen(listener.get(), 8) == 0);
    require(getsockname(listener.get(), address(), &addressSize_) == 0);
    tunnels_->serve(std::move(listener), 1);
  }

  void play(FuzzedDataProvider& input) {
    const auto move = input.ConsumeIntegralInRange(0, 9);
    if (move < 6) return guestSends(move, input);
    if (move == 6) return visit();
    if (move == 7) return turn();
    if (peers_.empty()) return;
    Peer& peer = peers_[input.ConsumeIntegralInRange<size_t>(0, peers_.size() - 1)];
    if (move == 8) return peerActs(peer, input);
    for (const char byte : takeAll(peer.socket)) require(!peer.mark || byte == *peer.mark);
  }

  void turn() {
    loop_.post([this] { loop_.stop(); });
    loop_.run();
  }

 private:
  struct Peer {
    Fd socket;
    std::optional<char> mark;
  };

  sockaddr* address() { return reinterpret_cast<sockaddr*>(&address_); }

  // A door is opened by its own number, so that its peer knows which bytes are for it.
  Fd dial(Tunnels::Door door) {
    if (door >= 4 * kDoors || peers_.size() >= 4 * kDoors) return {};
    auto [ours, theirs] = ipc::makeSocketPair();
    peers_.push_back({std::move(theirs), isGarbled_ ? std::nullopt : std::optional(markOf(door))});
    return std::move(ours);
  }

  void visit() {
    if (peers_.size() >= 4 * kDoors) return;
    Fd client(socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    if (connect(client.get(), address(), addressSize_) == 0) peers_.push_back({std::move(client)});
  }

  void peerActs(Peer& peer, FuzzedDataProvider& input) {
    const int act = input.ConsumeIntegralInRange(0, 4);
    const int socket = peer.socket.get();
    if (act <= SHUT_RDWR) shutdown(socket, act);
    if (act == 3) peer.socket = Fd();
    if (act == 4) say(socket, std::string(input.ConsumeIntegral<uint16_t>(), 'x'));
    takeAll(guest_);
  }

  void guestSends(int kind, FuzzedDataProvider& input) {
    const auto number = input.ConsumeIntegralInRange<uint32_t>(0, 5 * kDoors);
    ipc::Draft<ipc::Tunnel> message;
    message->setNumber(number);
    if (kind == 0) message->setOpen(number);
    if (kind == 1) message->setReset();
    if (kind == 2) {
      const std::string bytes(input.ConsumeIntegral<uint16_t>(), markOf(number));
      message->initFlow().setBytes(ipc::bytes(bytes));
    }
    if (kind == 3) message->initFlow().setTaken(input.ConsumeIntegral<uint32_t>());
    if (kind >= 4) message->initFlow().setEnd();
    if (kind == 5) message->getFlow().setRefused();
    std::string frame = message.encode();
    if (input.ConsumeIntegral<uint8_t>() == UINT8_MAX) garble(frame, input);
    if (!say(guest_.get(), frame)) forgetMarks();
    if (frame.size() > ipc::kStreamChunk / 2) turn();
  }

  void garble(std::string& frame, FuzzedDataProvider& input) {
    frame[input.ConsumeIntegral<uint8_t>() % frame.size()] = input.ConsumeIntegral<char>();
    forgetMarks();
  }

  void forgetMarks() {
    isGarbled_ = true;
    for (Peer& peer : peers_) peer.mark.reset();
  }

  static bool say(int socket, std::string_view bytes) {
    return send(socket, bytes.data(), bytes.size(), MSG_DONTWAIT) == std::ssize(bytes);
  }

  ipc::Loop loop_;
  Fd guest_;
  sockaddr_un address_{AF_UNIX};
  socklen_t addressSize_ = sizeof address_;
  std::vector<Peer> peers_;
  bool isGarbled_ = false;
  std::optional<Tunnels> tunnels_;
};

size_t openDescriptors() {
  size_t count = 0;
  for (int descriptor = 0; descriptor < 32; ++descriptor) count += fcntl(descriptor, F_GETFD) >= 0;
  return count;
}

}  // namespace

void check(std::string_view bytes) {
  signal(SIGPIPE, SIG_IGN);
  const size_t before = openDescriptors();
  try {
    FuzzedDataProvider input(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
    Host host;
    for (int moves = 0; moves < 200 && input.remaining_bytes() > 0; ++moves) host.play(input);
    host.turn();
  } catch (const ipc::ProtocolError&) {
  }
  require(openDescriptors() == before);
}

}  // namespace fuzz
