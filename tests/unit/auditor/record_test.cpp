// The real `jailbox-auditor record`, under its real profile.

#include <gmock/gmock.h>
#include <sys/resource.h>

#include "auditor/entry_text.h"
#include "ipc/channel.h"
#include "tests/unit/auditor/sample_log.h"
#include "tests/unit/support/scratch.h"

namespace auditor {
namespace {

using ipc::bytes;
using testing::HasSubstr;
using testing::StartsWith;
using Entry = ipc::LogEntry;

class Recorder {
 public:
  Recorder() {
    channel_.setTimeout(std::chrono::seconds(30));
    child_ = startAuditor({"record"}, {ends_.second.get(), ends_.second.get(), STDERR_FILENO});
    ends_.second = ipc::Fd();
    const auto ready = channel_.receive().value();
    EXPECT_THAT(ipc::copy(ready.as<ipc::FromAuditor>().getReady().getWalls()),
                testing::Contains("seccomp"));
  }
  ~Recorder() noexcept { finish(); }

  // Each returns "ok", or the auditor's failure.
  std::string open(const std::string& path, int flags = O_WRONLY | O_APPEND | O_CREAT) {
    const ipc::Fd file(::open(path.c_str(), flags, 0600));
    request_->setOpen();
    return exchange(file.get());
  }
  std::string append(const std::function<void(Entry::Builder)>& fill) {
    fill(request_->initAppend());
    return exchange();
  }
  std::string start() { return append(&Entry::Builder::initStart); }
  std::string call() { return append(&Entry::Builder::initCall); }
  std::string end() { return append(&Entry::Builder::initEnd); }
  std::string sync() {
    request_->setSync();
    return exchange();
  }
  std::string sendRaw(std::string_view frame) {
    ipc::writeAll(channel_.fd(), frame, "socket");
    return receive();
  }

  int finish() {
    std::move(channel_).release();
    return child_ == 0 ? 0 : exitStatus(std::exchange(child_, 0));
  }

  pid_t pid() const { return child_; }

  /// What the auditor has said of its log.
  Evidence evidence;

 private:
  std::string exchange(int attached = -1) {
    channel_.send(request_, attached);
    return receive();
  }

  std::string receive() {
    const auto frame = channel_.receive().value();
    const auto reply = frame.as<ipc::FromAuditor>();
    if (reply.isFailed()) return ipc::copy(reply.getFailed());
    if (reply.isOpened()) {
      std::ranges::copy(reply.getOpened(), evidence.pinned.emplace_back().begin());
    } else {
      evidence.checkpoints.push_back(
          {reply.getHead().getCount(), ipc::copy(reply.getHead().getHash())});
    }
    return "ok";
  }

  std::pair<ipc::Fd, ipc::Fd> ends_ = ipc::makeSocketPair();
  ipc::Channel channel_{std::move(ends_.first), ipc::kSmallFrame};
  ipc::Draft<ipc::ToAuditor> request_;
  pid_t child_ = 0;
};

class RecordTest : public testing::Test {
 protected:
  void SetUp() override { ASSERT_EQ(recorder.open(scratch / "log"), "ok"); }

  Report verified() {
    initCrypto();
    LineReader log = LineReader::open(scratch / "log");
    return verifyLog(log, recorder.evidence);
  }

  support::Scratch scratch;
  Recorder recorder;
};

TEST_F(RecordTest, EachEntryIsInTheFileBeforeItsReply) {
  ASSERT_EQ(recorder.start(), "ok");
  ASSERT_EQ(recorder.call(), "ok");
  EXPECT_EQ(verified().entries, 2U);
  ASSERT_EQ(recorder.sync(), "ok");
  ASSERT_EQ(recorder.append([](auto entry) { entry.initIntent(); }), "ok");
  ASSERT_EQ(recorder.end(), "ok");
  EXPECT_EQ(recorder.finish(), 0);
  EXPECT_EQ(recorder.evidence.checkpoints.back().count, 4U);
  EXPECT_EQ(verified().verdict(), Verdict::Intact);
}

TEST_F(RecordTest, StartComesFirst) {
  EXPECT_THAT(recorder.call(), HasSubstr("one start"));
  EXPECT_EQ(recorder.finish(), 1);
  EXPECT_EQ(scratch.read("log"), "");
}

TEST_F(RecordTest, StartComesOnce) {
  ASSERT_EQ(recorder.start(), "ok");
  EXPECT_THAT(recorder.start(), HasSubstr("one start"));
}

TEST_F(RecordTest, NothingFollowsTheEnd) {
  ASSERT_EQ(recorder.start(), "ok");
  ASSERT_EQ(recorder.end(), "ok");
  EXPECT_THAT(recorder.call(), HasSubstr("has ended"));
  EXPECT_EQ(verified().verdict(), Verdict::Intact);
}

TEST_F(RecordTest, KeySignsOneLogOnly) {
  EXPECT_THAT(recorder.open(scratch / "second"), HasSubstr("only entries"));
}

TEST_F(RecordTest, UnknownEntryIsNotSigned) {
  ASSERT_EQ(recorder.start(), "ok");
  EXPECT_THAT(recorder.append([](auto) {}), HasSubstr("no known kind"));
  EXPECT_EQ(verified().entries, 1U);
}

TEST_F(RecordTest, MalformedFrameIsReportedFromInsideTheFilter) {
  EXPECT_THAT(recorder.sendRaw(std::string("\x08\0\0\0", 4) + "garbage!"), HasSubstr("malformed"));
  EXPECT_EQ(recorder.finish(), 1);
}

TEST_F(RecordTest, ShortWriteFailsAndLeavesATornLine) {
  ASSERT_EQ(recorder.start(), "ok");
  const rlim_t room = scratch.read("log").size() + 50;
  const rlimit limit{room, room};
  ASSERT_EQ(prlimit(recorder.pid(), RLIMIT_FSIZE, &limit, nullptr), 0);
  EXPECT_THAT(recorder.call(), StartsWith("cannot write the log"));
  EXPECT_EQ(recorder.finish(), 1);
  EXPECT_TRUE(verified().torn);
}

TEST_F(RecordTest, LargestStartStillVerifies) {
  const std::vector<std::string> globs(250, std::string(4096, '\x01'));
  ASSERT_EQ(recorder.append([&](auto entry) {
    ipc::fill(entry.initStart().initExclude(ipc::count(globs)), globs);
  }),
            "ok");
  ASSERT_EQ(recorder.end(), "ok");
  EXPECT_EQ(verified().verdict(), Verdict::Intact);
}

TEST(Record, TakesOnlyAnEmptyFileToAppendTo) {
  const support::Scratch scratch;
  scratch.write("empty", "");
  scratch.write("used", "x");
  EXPECT_EQ(Recorder().open(scratch / "empty"), "ok");
  EXPECT_THAT(Recorder().open(scratch / "used"), HasSubstr("not empty"));
  EXPECT_THAT(Recorder().open(scratch / "empty", O_WRONLY), HasSubstr("appending"));
  EXPECT_THAT(Recorder().open(scratch / "empty", O_RDONLY | O_APPEND), HasSubstr("appending"));
  EXPECT_THAT(Recorder().open("/dev/null"), HasSubstr("not a regular file"));
  EXPECT_THAT(Recorder().open(scratch / "missing", O_WRONLY), HasSubstr("no log file"));
  EXPECT_THAT(Recorder().start(), HasSubstr("not open"));
  EXPECT_EQ(Recorder().finish(), 0);
}

std::string textOf(Entry::Reader entry) {
  using namespace std::chrono;
  return entryText(entry, {7, sys_days(2026y / 12 / 1) + 9h + 12min + 45s + 6ms, "sha256:P"}, {});
}

TEST(EntryText, HasTheFieldsOfFormatOne) {
  ipc::Draft<Entry> entry;
  auto call = entry->initCall();
  call.setOperation(Entry::Operation::WRITE);
  call.setTool(bytes("edit_file"));
  call.setPath(bytes("lib/cart.py"));
  call.setContentHash(bytes("sha256:C"));
  call.setSizeBytes(913);
  call.setApproved(true);
  EXPECT_EQ(textOf(*entry),
            R"({"seq":7,"timestamp":"2026-12-01T09:12:45.006Z","operation":"write",)"
            R"("tool":"edit_file","path":"lib/cart.py","contentHash":"sha256:C","sizeBytes":913,)"
            R"("approved":true,"blocked":false,"prevHash":"sha256:P"})");
  entry->initCall().setBlockReason(bytes("hidden"));
  EXPECT_THAT(textOf(*entry),
              HasSubstr(R"("read","approved":false,"blocked":true,"blockReason":"hidden",)"));
  entry->initIntent().setOldMode(0755);
  EXPECT_THAT(textOf(*entry), testing::Not(HasSubstr("oldMode")));
  entry->getIntent().setExisted(true);
  EXPECT_THAT(textOf(*entry), HasSubstr(R"("oldMode":"0755")"));
}

TEST(EntryText, AgentTextIsEscapedAndBounded) {
  ipc::Draft<Entry> entry;
  entry->initCall().setPath(bytes("\"\n\x1b\x7f\xc2\x9b\u2028"));
  EXPECT_THAT(textOf(*entry), HasSubstr(R"("path":"\"\n\u001b\u007f\u009b\u2028","approved")"));
  entry->initCall().setPath(bytes("caf\xe9"));
  EXPECT_THAT(textOf(*entry), HasSubstr(R"("path":"caf\ufffd","pathBase64":"Y2Fm6Q==")"));
  entry->initCall().setTool(bytes(std::string(100000, 't')));
  EXPECT_THAT(textOf(*entry), HasSubstr('"' + std::string(4096, 't') + R"(\u2026")"));
}

}  // namespace
}  // namespace auditor
