#include "ipc/frame.h"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <thread>

#include "ipc/action.capnp.h"
#include "ipc/bytes.h"
#include "ipc/channel.h"
#include "ipc/digest.h"
#include "tests/unit/support/dice.h"

namespace ipc {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;
using Words = std::vector<uint64_t>;

std::string header(uint32_t size) {
  return {reinterpret_cast<const char*>(&size), sizeof size};
}

std::string frameOf(const Words& segment) {
  const auto size = static_cast<uint32_t>(segment.size());
  return header(8 * (size + 1)) + header(0) + header(size) +
         std::string(reinterpret_cast<const char*>(segment.data()), size * sizeof(uint64_t));
}

// Pointers, as Cap'n Proto's encoding specification lays them out.
uint64_t structAt(int32_t offset, uint64_t pointers) {
  return uint64_t{static_cast<uint32_t>(offset) << 2} | pointers << 48;
}

uint64_t listAt(int32_t offset, capnp::ElementSize element, uint64_t count) {
  return structAt(offset, 0) | 1 | static_cast<uint64_t>(element) << 32 | count << 35;
}

std::optional<Frame> feed(std::string_view bytes, size_t maxSize = kSmallFrame,
                          size_t step = SIZE_MAX) {
  FrameReader reader(maxSize);
  while (!bytes.empty()) {
    const size_t count = bytes.copy(reader.space().data(), std::min(step, reader.space().size()));
    bytes.remove_prefix(count);
    if (auto frame = reader.advance(count)) return frame;
  }
  return std::nullopt;
}

Draft<Action>& withPath(Draft<Action>&& action, std::string_view path) {
  action->setPath(bytes(path));
  return action;
}

std::string pathIn(const std::optional<Frame>& frame) {
  return copy(frame.value().as<Action>().getPath());
}

auto isRefused(const char* why) {
  return ThrowsMessage<ProtocolError>(HasSubstr(why));
}

TEST(Frame, ArrivesWholeHoweverItIsSplit) {
  const std::string path("a\0\xff", 3);
  const std::string frame = withPath({}, path).encode();
  for (size_t step = 1; step <= frame.size(); ++step) {
    EXPECT_EQ(pathIn(feed(frame, kSmallFrame, step)), path);
    EXPECT_FALSE(feed(frame.substr(0, step - 1)));
  }
}

TEST(Frame, MaySpanManySegments) {
  capnp::MallocMessageBuilder message(1, capnp::AllocationStrategy::FIXED_SIZE);
  const std::vector<std::string> walls(200, "x");
  fill(message.initRoot<Ready>().initWalls(count(walls)), walls);
  EXPECT_EQ(copy(feed(encodeFrame(message))->as<Ready>().getWalls()), walls);
}

TEST(Frame, SizeIsCheckedOnTheHeaderAlone) {
  EXPECT_FALSE(feed(header(64), 64));
  for (const uint32_t size : {0U, 12U, 72U, 0xFFFFFFF8U}) {
    EXPECT_THAT([&] { feed(header(size), 64); }, isRefused("impossible size")) << size;
  }
}

TEST(Frame, NullRootIsUnset) {
  EXPECT_TRUE(feed(frameOf({0}))->as<Action>().isUnset());
}

TEST(Frame, RefusesMalformedMessages) {
  using enum capnp::ElementSize;
  ASSERT_TRUE(feed(frameOf({structAt(0, 1), listAt(0, BYTE, 8), 0})));
  const std::pair<const char*, std::string> kCases[] = {
      {"list past the end", frameOf({structAt(0, 1), listAt(0, BYTE, 9), 0})},
      {"struct past the end", frameOf({structAt(5, 1), 0})},
      {"struct before the start", frameOf({structAt(-9, 1), 0})},
      {"cycle", frameOf({structAt(0, 1), structAt(-1, 1)})},
      {"capability", frameOf({structAt(0, 1), 3})},
      {"root is a list", frameOf({listAt(0, BYTE, 8), 0})},
      {"no root", frameOf({})},
      {"segment past the end", header(16) + header(0) + header(9) + std::string(8, '\0')},
      {"too many segments", header(8) + header(0xFFFFFFFE) + header(0)},
      {"segment count wraps", header(8) + header(0xFFFFFFFF) + header(0)},
  };
  for (const auto& each : kCases) {
    EXPECT_THAT([&] { feed(each.second); }, isRefused("malformed")) << each.first;
  }
  const std::string trailing = header(24) + header(0) + header(1) + std::string(16, '\0');
  EXPECT_THAT([&] { feed(trailing); }, isRefused("trailing"));
}

TEST(Frame, RefusesSmallMessagesThatReadAsLargeOnes) {
  using enum capnp::ElementSize;
  const auto voids = [](int count) { return frameOf({structAt(0, 1), listAt(0, VOID, count)}); };
  const auto emptyStructs = [](int count) {
    return frameOf({structAt(0, 1), listAt(0, INLINE_COMPOSITE, 0), structAt(count, 0)});
  };
  const auto sharedBytes = [](int pointers) {
    Words words = {structAt(0, pointers)};
    for (int left = pointers; left > 0; --left) words.push_back(listAt(left - 1, BYTE, 800));
    words.resize(words.size() + 100);
    return frameOf(words);
  };
  EXPECT_TRUE(feed(voids(1)));
  EXPECT_THAT([&] { feed(voids(1 << 28)); }, isRefused("malformed"));
  EXPECT_TRUE(feed(emptyStructs(1)));
  EXPECT_THAT([&] { feed(emptyStructs(1 << 28)); }, isRefused("malformed"));
  EXPECT_TRUE(feed(sharedBytes(1)));
  EXPECT_THAT([&] { feed(sharedBytes(50)); }, isRefused("malformed"));
}

TEST(Frame, RefusesDeepNesting) {
  const auto nested = [](size_t depth) {
    Words words(depth, structAt(0, 1));
    words.push_back(0);
    return frameOf(words);
  };
  EXPECT_TRUE(feed(nested(10)));
  EXPECT_THAT([&] { feed(nested(1000)); }, isRefused("malformed"));
}

TEST(Frame, RandomDamageIsRefusedOrHarmless) {
  Draft<Action> action;
  for (auto edit : action->initEdit(3)) edit.setOldText(bytes("old text"));
  const std::string whole = action.encode();
  support::Dice dice(1);
  int refused = 0;
  int accepted = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string frame = whole;
    frame[4 + dice.below(frame.size() - 4)] = static_cast<char>(dice.below(256));
    try {
      EXPECT_LE(feed(frame)->as<Action>().totalSize().wordCount, whole.size());
      ++accepted;
    } catch (const ProtocolError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 100);
  EXPECT_GT(accepted, 100);
}

class ChannelTest : public testing::Test {
 protected:
  std::pair<Fd, Fd> ends = makeSocketPair();
  Channel near{std::move(ends.first), largeFrame(0)};
  Channel far{std::move(ends.second), largeFrame(0)};
};

TEST_F(ChannelTest, CarriesFramesInOrderUntilClosed) {
  EXPECT_FALSE(far.hasInput());
  near.send(withPath({}, "one"));
  near.send(withPath({}, "two"));
  std::move(near).release();
  EXPECT_TRUE(far.hasInput());
  EXPECT_EQ(pathIn(far.receive()), "one");
  EXPECT_EQ(pathIn(far.receive()), "two");
  EXPECT_FALSE(far.receive());
  EXPECT_THROW(far.send(withPath({}, "late")), std::system_error);
}

TEST_F(ChannelTest, CarriesMoreThanTheSocketHolds) {
  const std::string large(5 << 20, 'x');
  const std::jthread sender([&] { near.send(withPath({}, large)); });
  EXPECT_TRUE(pathIn(far.receive()) == large);
}

TEST_F(ChannelTest, DescriptorArrivesWithItsOwnFrame) {
  const auto [reading, writing] = makePipe();
  near.send(withPath({}, "plain"));
  near.send(withPath({}, "attached"), writing.get());
  Fd received;
  far.receive(&received);
  EXPECT_FALSE(received);
  EXPECT_EQ(pathIn(far.receive(&received)), "attached");
  EXPECT_EQ(fcntl(received.get(), F_GETFD), FD_CLOEXEC);
  writeAll(received.get(), "hi", "pipe");
  EXPECT_EQ(readAll(reading.get(), 2, "pipe"), "hi");
}

TEST_F(ChannelTest, UnwantedDescriptorIsClosed) {
  auto [reading, writing] = makePipe();
  setNonBlocking(reading.get());
  near.send(withPath({}, "attached"), writing.get());
  writing = Fd();
  char byte = 0;
  EXPECT_EQ(read(reading.get(), &byte, 1), -1);
  far.receive();
  EXPECT_EQ(read(reading.get(), &byte, 1), 0);
}

TEST_F(ChannelTest, HalfAFrameIsAFault) {
  writeAll(std::move(near).release().get(), header(64) + "half", "socket");
  EXPECT_THAT([&] { far.receive(); }, isRefused("cut short"));
}

TEST_F(ChannelTest, SilenceIsAFaultOnceATimeoutIsSet) {
  far.setTimeout(std::chrono::seconds(1));
  EXPECT_THAT([&] { far.receive(); }, isRefused("stopped responding"));
}

TEST(Digest, MatchesTheStandardsExample) {
  EXPECT_EQ(contentHash("abc"),
            "sha256:ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

}  // namespace
}  // namespace ipc
