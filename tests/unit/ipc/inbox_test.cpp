#include "ipc/inbox.h"

#include <gtest/gtest.h>

#include <future>

#include "ipc/action.capnp.h"
#include "ipc/bytes.h"
#include "ipc/fd.h"

namespace ipc {
namespace {

std::string frameWithPathOf(size_t size) {
  Draft<Action> action;
  action->setPath(bytes(std::string(size, 'x')));
  return action.encode();
}

TEST(Inbox, GivesEachFrameThatCameTogetherAndSaysThatMoreWait) {
  const auto [near, far] = makeSocketPair();
  writeAll(far.get(), frameWithPathOf(1) + frameWithPathOf(2), "write");
  Inbox inbox(near.get(), kSmallFrame);
  EXPECT_EQ(inbox.receive().value().as<Action>().getPath().size(), 1);
  EXPECT_TRUE(inbox.holdsMore());
  EXPECT_EQ(inbox.receive().value().as<Action>().getPath().size(), 2);
  EXPECT_FALSE(inbox.holdsMore());
}

TEST(Inbox, TakesFramesOfAnySizeAndNoHalfOne) {
  const std::vector<size_t> sizes = {300'000, 5, 65'500, 70'000, 0};
  std::pair<Fd, Fd> ends = makeSocketPair();
  [[maybe_unused]] const auto sent = std::async(std::launch::async, [&] {
    const Fd far = std::move(ends.second);
    for (const size_t size : sizes) writeAll(far.get(), frameWithPathOf(size), "write");
    writeAll(far.get(), frameWithPathOf(9).substr(0, 10), "write");
  });
  Inbox inbox(ends.first.get(), kSmallFrame);
  for (const size_t size : sizes) {
    EXPECT_EQ(view(inbox.receive().value().as<Action>().getPath()), std::string(size, 'x'));
  }
  EXPECT_THROW(inbox.receive(), ProtocolError);
}

}  // namespace
}  // namespace ipc
