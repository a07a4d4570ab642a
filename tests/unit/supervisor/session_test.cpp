#include <gmock/gmock.h>

#include <random>

#include "ipc/auditor.capnp.h"
#include "ipc/bridge.capnp.h"
#include "ipc/frame.h"
#include "ipc/worker.capnp.h"
#include "supervisor/core/lifecycle.h"
#include "supervisor/helpers/permits.h"

namespace supervisor {
namespace {

using enum policy::State;
using testing::ElementsAre;

class LifecycleTest : public testing::Test {
 protected:
  std::vector<policy::State> visited;
  Lifecycle lifecycle{[this](policy::State, policy::State to, auto) { visited.push_back(to); }};
};

TEST_F(LifecycleTest, AcceptWhilePausedGoesThroughActive) {
  lifecycle.setConnected(true, "");
  lifecycle.pause("by the buyer");
  lifecycle.accept("");
  EXPECT_THAT(visited, ElementsAre(Active, Paused, Active, Completed));
}

TEST_F(LifecycleTest, TheBuyersPauseOutlastsAReconnectAndTheRelay) {
  lifecycle.setConnected(true, "");
  lifecycle.pause("by the buyer");
  lifecycle.setConnected(false, "");
  lifecycle.setConnected(true, "");
  lifecycle.setPausedByRelay(false);
  EXPECT_THAT(visited, ElementsAre(Active, Paused, Disconnected, Active, Paused));
  lifecycle.resume("resumed by the buyer");
  EXPECT_EQ(lifecycle.state(), Active);
}

TEST_F(LifecycleTest, TheRelayLiftsItsOwnPause) {
  lifecycle.setConnected(true, "");
  lifecycle.setPausedByRelay(true);
  lifecycle.setPausedByRelay(false);
  EXPECT_THAT(visited, ElementsAre(Active, Paused, Active));
}

TEST_F(LifecycleTest, ACommandOutOfPlaceNamesTheState) {
  EXPECT_THAT([&] { lifecycle.accept(""); }, testing::ThrowsMessage<std::invalid_argument>(
                                                 "cannot accept: the session is pending"));
  EXPECT_THAT(visited, ElementsAre());
}

TEST(Lifecycle, AnySequenceOfEventsMakesOnlyValidMoves) {
  std::mt19937 random(7);
  size_t moves = 0;
  for (int round = 0; round < 2000; ++round) {
    Lifecycle lifecycle([&](policy::State from, policy::State to, auto) {
      EXPECT_TRUE(mayMove(from, to)) << name(from) << " to " << name(to);
      ++moves;
    });
    const std::function<void()> events[] = {
        [&] { lifecycle.pause("by the buyer"); },
        [&] { lifecycle.resume("resumed by the buyer"); },
        [&] { lifecycle.setConnected(random() % 3 != 0, ""); },
        [&] { lifecycle.setPausedByRelay(random() % 2 == 0); },
        [&] { random() % 2 == 0 ? lifecycle.accept("") : lifecycle.abort(""); },
    };
    for (int step = 0; step < 12; ++step) {
      const policy::State before = lifecycle.state();
      try {
        events[random() % std::size(events)]();
      } catch (const std::invalid_argument&) {
        EXPECT_EQ(lifecycle.state(), before);
      }
    }
  }
  EXPECT_GT(moves, 2000U);
}

TEST(Permits, AMessageIsAllowedOnlyInItsTurn) {
  struct Row {
    uint16_t kind;
    Turn allowed;
    Turn forbidden;
  };
  const Row rows[] = {
      {ipc::FromBridge::CALL, Turn::RelayConnected, Turn::RelayConnecting},
      {ipc::FromBridge::CALL, Turn::ClientTalking, Turn::ClientDone},
      {ipc::FromBridge::INPUT_CLOSED, Turn::ClientTalking, Turn::RelayConnected},
      {ipc::FromBridge::CONNECTED, Turn::RelayConnecting, Turn::BridgeWaiting},
      {ipc::FromWorker::RESULT, Turn::WorkerReading, Turn::Silent},
      {ipc::FromWorker::PREPARED, Turn::WorkerPreparing, Turn::WorkerReading},
      {ipc::FromAuditor::OPENED, Turn::AuditorOpening, Turn::AuditorWriting},
  };
  for (const Row& row : rows) {
    EXPECT_NO_THROW(requirePermit(row.allowed, row.kind));
    EXPECT_THROW(requirePermit(row.forbidden, row.kind), ipc::ProtocolError);
    EXPECT_THROW(requirePermit(row.allowed, 0), ipc::ProtocolError);
    EXPECT_THROW(requirePermit(row.allowed, 999), ipc::ProtocolError);
  }
}

}  // namespace
}  // namespace supervisor
