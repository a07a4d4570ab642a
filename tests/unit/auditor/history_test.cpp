#include "auditor/history.h"

#include <gmock/gmock.h>

#include "tests/unit/auditor/sample_log.h"

namespace auditor {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class HistoryTest : public testing::Test {
 protected:
  HistoryTest() {
    entry->initStart().initLimits().setReads(5);
    writer.append(*entry);
  }

  ~HistoryTest() noexcept override {}  // NOLINT(modernize-use-equals-default): a Draft's may throw.

  ipc::Fd appending() const {
    fcntl(file.get(), F_SETFL, O_APPEND);
    return ipc::Fd(dup(file.get()));
  }

  static void describe(ipc::LogEntry::Call::Builder call, std::string_view path) {
    call.setOperation(ipc::LogEntry::Operation::WRITE);
    call.setPath(ipc::bytes(path));
  }

  void write(std::string_view path, std::string_view blockReason = "") {
    describe(entry->initCall(), path);
    entry->getCall().setBlockReason(ipc::bytes(blockReason));
    writer.append(*entry);
  }

  void move(std::string_view from, std::string_view to) {
    entry->initState().setFrom(ipc::bytes(from));
    entry->getState().setTo(ipc::bytes(to));
    writer.append(*entry);
  }

  ipc::History::Reader recall() {
    LineReader log(fileWith(contentOf(file)), "log");
    history.emplace();
    readHistory(log, {.pinned = {key.publicKey()}}, **history);
    return **history;
  }

  ipc::Fd file = fileWith("");
  SigningKey key;
  LogWriter writer{appending(), key};
  ipc::Draft<ipc::LogEntry> entry;
  std::optional<ipc::Draft<ipc::History>> history;
};

TEST_F(HistoryTest, AnIntentStaysOpenUntilItsOwnOutcome) {
  describe(entry->initIntent().initCall(), "caf\xE9");
  writer.append(*entry);
  describe(entry->initIntent().initCall(), "second");
  writer.append(*entry);
  write("other", "hidden");
  ASSERT_EQ(recall().getOpenIntents().size(), 2);
  EXPECT_EQ(ipc::view(recall().getOpenIntents()[0].getCall().getPath()), "caf\xE9");
  write("caf\xE9");
  ASSERT_EQ(recall().getOpenIntents().size(), 1);
  EXPECT_EQ(ipc::view(recall().getOpenIntents()[0].getCall().getPath()), "second");
  EXPECT_EQ(recall().getTotals().getWrites(), 1);
  EXPECT_EQ(recall().getTotals().getBlocked(), 1);
}

TEST_F(HistoryTest, HoldsWhatTheCallsCameToRatherThanEachOfThem) {
  constexpr unsigned kKept = ipc::History::MAX_DELIVERED;
  for (unsigned i = 0; i < kKept + 2; ++i) {
    auto call = entry->initCall();
    describe(call, "Makefile");
    call.setKind(ipc::bytes("write"));
    call.setContentHash(ipc::bytes(std::to_string(i)));
    call.setDelivery(ipc::bytes(std::to_string(i)));
    if (i == 0) call.initRunsOnHost(1).set(0, ipc::bytes("Makefile"));
    writer.append(*entry);
  }
  const auto recalled = recall();
  ASSERT_EQ(recalled.getDelivered().size(), kKept);
  EXPECT_EQ(ipc::view(recalled.getDelivered()[0].getDelivery()), "2");
  ASSERT_EQ(recalled.getSeen().size(), 1);
  EXPECT_EQ(ipc::view(recalled.getSeen()[0].getMark()), std::to_string(kKept + 1));
  EXPECT_THAT(ipc::copy(recalled.getRunsOnHost()), testing::ElementsAre("Makefile"));
}

TEST_F(HistoryTest, AReconnectDoesNotLiftAPause) {
  move("active", "paused");
  move("paused", "disconnected");
  move("disconnected", "active");
  EXPECT_TRUE(recall().getPaused());
  move("active", "paused");
  move("paused", "active");
  EXPECT_FALSE(recall().getPaused());
}

TEST_F(HistoryTest, AReopenedLogGoesOnWithAResumeWhoseKeyMustBePinned) {
  const SigningKey next;
  LogWriter reopened(appending(), next, recall().getTail());
  entry->initCall();
  EXPECT_THROW(reopened.append(*entry), std::runtime_error);
  entry->initResume();
  reopened.append(*entry);
  EXPECT_THROW(reopened.append(*entry), std::runtime_error);
  EXPECT_THAT([&] { recall(); }, ThrowsMessage<std::runtime_error>(HasSubstr("not on record")));
}

TEST_F(HistoryTest, AListOfOtherThingsThanTextsIsNamed) {
  const std::string line =
      key.sign(R"({"seq":1,"operation":"write","blocked":false,"runsOnHost":[1],"prevHash":")" +
               writer.headHash() + R"("})");
  ipc::writeAll(appending().get(), line + '\n', "log");
  EXPECT_THAT([&] { recall(); },
              ThrowsMessage<std::runtime_error>(HasSubstr("altered: runsOnHost")));
}

TEST_F(HistoryTest, ALogThatGrewAfterItsCheckIsNotReopened) {
  const auto tail = recall().getTail();
  write("late");
  EXPECT_THAT([&] { LogWriter(appending(), key, tail); },
              ThrowsMessage<std::runtime_error>(HasSubstr("has changed")));
}

}  // namespace
}  // namespace auditor
