#include "ipc/tunnels.h"

#include <gmock/gmock.h>
#include <poll.h>
#include <sys/socket.h>

#include <csignal>

#include "ipc/bytes.h"
#include "ipc/loopback.h"

namespace ipc {
namespace {

// The host's end, with one connection to a server. The test is that server, and the guest.
class TunnelsTest : public testing::Test {
 protected:
  TunnelsTest() {
    signal(SIGPIPE, SIG_IGN);
    auto [ours, theirs] = makeSocketPair();
    guest.emplace(loop, std::move(theirs), kMaxFlowFrame,
                  Link::Handlers{[this](const Frame& frame) { hear(frame.as<Tunnel>()); }});
    host.emplace(loop, std::move(ours), Tunnels::Side::Host, [this](auto) { return dial(); });
    say([](Tunnel::Builder message) { message.setOpen(1); });
    loop.run();
  }

  Fd dial() {
    const std::vector<Fd> listeners = listenOnLoopback(0);
    Fd socket = connectToLoopback(portOf(listeners.front()));
    await(listeners.front().get(), POLLIN);
    server = Fd(check(accept(listeners.front().get(), nullptr, nullptr), "accept"));
    writeAll(server.get(), "half", "write");
    dialled = socket.get();
    return socket;
  }

  void hear(Tunnel::Reader message) {
    if (message.isFlow() && message.getFlow().isRefused()) return;
    heard.push_back(message.isReset()           ? "reset"
                    : message.getFlow().isEnd() ? "end"
                                                : copy(message.getFlow().getBytes()));
    loop.stop();
  }

  void say(const std::function<void(Tunnel::Builder)>& fill) {
    Draft<Tunnel> message;
    message->setNumber(1);
    fill(*message);
    guest->send(message);
  }

  void resetByServer() {
    const linger none{.l_onoff = 1, .l_linger = 0};
    setsockopt(server.get(), SOL_SOCKET, SO_LINGER, &none, sizeof none);
    server = Fd();
    await(dialled, POLLERR);
  }

  static void await(int fd, short events) {
    pollfd watched{.fd = fd, .events = events};
    check(poll(&watched, 1, -1), "poll");
  }

  Loop loop;
  std::optional<Link> guest;
  std::optional<Tunnels> host;
  Fd server;
  int dialled = -1;
  std::vector<std::string> heard;
};

TEST_F(TunnelsTest, PassesOnAnEnd) {
  say([](Tunnel::Builder message) { message.initFlow().setBytes(bytes("more")); });
  shutdown(server.get(), SHUT_WR);
  loop.run();
  EXPECT_THAT(heard, testing::ElementsAre("half", "end"));
}

TEST_F(TunnelsTest, PassesOnAResetThatAWriteMeetsFirst) {
  say([](Tunnel::Builder message) { message.initFlow().setBytes(bytes("more")); });
  resetByServer();
  loop.run();
  EXPECT_THAT(heard, testing::ElementsAre("half", "reset"));
}

TEST_F(TunnelsTest, PassesOnAResetThoughItReadsAgain) {
  resetByServer();
  say([](Tunnel::Builder message) { message.initFlow().setTaken(4); });
  loop.run();
  EXPECT_THAT(heard, testing::ElementsAre("half", "reset"));
}

}  // namespace
}  // namespace ipc
