#include "ipc/link.h"

#include <fcntl.h>
#include <gmock/gmock.h>

#include <csignal>
#include <thread>

#include "ipc/action.capnp.h"
#include "ipc/bytes.h"

namespace ipc {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

std::string frameWith(std::string_view path) {
  Draft<Action> action;
  action->setPath(bytes(path));
  return action.encode();
}

// Each test runs the loop until nothing is left to wait for.
class LinkTest : public testing::Test {
 protected:
  LinkTest() {
    signal(SIGPIPE, SIG_IGN);
    auto [own, other] = makeSocketPair();
    peer = std::move(other);
    link = std::make_unique<Link>(
        loop, std::move(own), kSmallFrame,
        Link::Handlers{
            .onFrame = [this](Frame frame) { note(copy(frame.as<Action>().getPath())); },
            .onClosed = [this](std::string_view fault) { note("closed:" + std::string(fault)); },
            .onDrained = [this] { note("drained"); },
        });
  }

  void note(const std::string& event) {
    events.push_back(event);
    if (event == "illegal") throw ProtocolError("not now");
    if (event == destroyAt) link.reset();
  }

  void peerSaysAndLeaves(std::string_view bytes) {
    writeAll(std::exchange(peer, Fd()).get(), bytes, "socket");
    loop.run();
  }

  void send(std::string_view path) {
    Draft<Action> action;
    action->setPath(bytes(path));
    link->send(action);
  }

  Loop loop;
  Fd peer;
  std::unique_ptr<Link> link;
  std::vector<std::string> events;
  std::string destroyAt;
};

TEST_F(LinkTest, DeliversEveryFrameBeforeTheClose) {
  peerSaysAndLeaves(frameWith("one") + frameWith("two"));
  EXPECT_THAT(events, ElementsAre("one", "two", "closed:"));
}

TEST_F(LinkTest, BadSizeClosesIt) {
  peerSaysAndLeaves(frameWith("one") + "\xff\xff\xff\xff" + frameWith("two"));
  EXPECT_THAT(events, ElementsAre("one", HasSubstr("impossible size")));
}

TEST_F(LinkTest, HalfAFrameIsAFault) {
  peerSaysAndLeaves(frameWith("one").substr(0, 10));
  EXPECT_THAT(events, ElementsAre(HasSubstr("cut short")));
}

TEST_F(LinkTest, FieldOfTheWrongTypeIsAFault) {
  Draft<Ready> other;
  other->initWalls(1);
  peerSaysAndLeaves(other.encode() + frameWith("two"));
  EXPECT_THAT(events, ElementsAre(HasSubstr("malformed")));
}

TEST_F(LinkTest, HandlerCanCloseItWithAFault) {
  peerSaysAndLeaves(frameWith("illegal") + frameWith("two"));
  EXPECT_THAT(events, ElementsAre("illegal", "closed:not now"));
}

TEST_F(LinkTest, HandlerCanDestroyIt) {
  destroyAt = "one";
  peerSaysAndLeaves(frameWith("one") + frameWith("two"));
  EXPECT_THAT(events, ElementsAre("one"));
}

TEST_F(LinkTest, BacklogDrainsInOrder) {
  const std::string large(2 << 20, 'x');
  send(large);
  send("after");
  EXPECT_GT(link->backlog(), 0U);
  const std::string expected = frameWith(large) + frameWith("after");
  const std::jthread reader(
      [&] { EXPECT_TRUE(readAll(peer.get(), expected.size(), "socket") == expected); });
  destroyAt = "drained";
  loop.run();
  EXPECT_THAT(events, ElementsAre("drained"));
}

TEST_F(LinkTest, NoCallbackFollowsTheClose) {
  send(std::string(2 << 20, 'x'));
  writeAll(peer.get(), "\xff\xff\xff\xff", "socket");
  Timer timer(loop);
  std::function<void()> leaveOnceClosed = [&] {
    if (events.empty()) return timer.start(1ms, leaveOnceClosed);
    peer = Fd();
  };
  leaveOnceClosed();
  loop.run();
  EXPECT_THAT(events, ElementsAre(HasSubstr("impossible size")));
}

TEST(Outbox, DropsEverythingOnceAWriteFails) {
  signal(SIGPIPE, SIG_IGN);
  Loop loop;
  auto [reading, writing] = makePipe();
  setNonBlocking(writing.get());
  Watch watch(loop, writing.get());
  int drained = 0;
  Outbox outbox(watch, writing.get(), [&] { ++drained; });
  outbox.push(std::string(1 << 21, 'x'));
  EXPECT_GT(outbox.backlog(), 0U);
  EXPECT_FALSE(outbox.broken());
  reading = Fd();
  loop.run();
  outbox.push("more");
  EXPECT_TRUE(outbox.broken());
  EXPECT_EQ(outbox.backlog(), 0U);
  EXPECT_EQ(drained, 1);
}

TEST(Timer, RunsOnlyWhatWasStartedLast) {
  Loop loop;
  std::string ran;
  Timer timer(loop);
  timer.start(0ms, [&] { ran += "old"; });
  timer.start(1ms, [&] { ran += timer.running() ? "still running" : "new"; });
  EXPECT_TRUE(timer.running());
  loop.run();
  EXPECT_EQ(ran, "new");
}

TEST(Timer, ExpiredOnesCanStillBeCancelledOrDestroyed) {
  Loop loop;
  std::string ran;
  Timer first(loop);
  Timer cancelled(loop);
  auto destroyed = std::make_unique<Timer>(loop);
  Timer last(loop);
  first.start(-4ms, [&] {
    cancelled.cancel();
    destroyed.reset();
  });
  cancelled.start(-3ms, [&] { ran += "cancelled"; });
  destroyed->start(-2ms, [&] { ran += "destroyed"; });
  last.start(-1ms, [&] { ran += "last"; });
  loop.run();
  EXPECT_EQ(ran, "last");
}

TEST(Watch, LeavesItsDescriptorOpenAndBlocking) {
  Loop loop;
  const auto [reading, writing] = makePipe();
  writeAll(writing.get(), "x", "pipe");
  int calls = 0;
  {
    Watch watch(loop, reading.get());
    watch.onceReadable([&] { ++calls; });
    loop.run();
    watch.onceReadable([&] { ++calls; });
  }
  loop.run();
  EXPECT_EQ(calls, 1);
  EXPECT_EQ(fcntl(reading.get(), F_GETFL), O_RDONLY);
}

TEST(Watch, RegularFileIsReady) {
  Loop loop;
  const Fd file(open("/proc/self/exe", O_RDONLY));
  Watch watch(loop, file.get());
  bool ready = false;
  watch.onceReadable([&] { ready = true; });
  loop.run();
  EXPECT_TRUE(ready);
}

TEST(Loop, GoesOnAfterAStopOrAnException) {
  Loop loop;
  int step = 0;
  loop.post([&] { loop.stop(); });
  loop.post([] { throw std::logic_error("from a callback"); });
  loop.post([&] { ++step; });
  loop.run();
  EXPECT_THROW(loop.run(), std::logic_error);
  EXPECT_EQ(step, 0);
  loop.run();
  EXPECT_EQ(step, 1);
}

}  // namespace
}  // namespace ipc
