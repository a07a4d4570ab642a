#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "auditor/attested_log.h"
#include "auditor/history.h"
#include "ipc/session_record.h"
#include "tests/unit/auditor/sample_log.h"

namespace auditor {
namespace {

using Operation = ipc::LogEntry::Operation;
using testing::ElementsAre;
using testing::HasSubstr;

std::string spelled(const SigningKey& key) {
  return encodeKey(key.publicKey());
}

// Its session reads two files, lists a folder, writes a file, and is refused three times.
class AttestationTest : public testing::Test {
 protected:
  AttestationTest() {
    fcntl(file.get(), F_SETFL, O_APPEND);
    writer.emplace(ipc::Fd(dup(file.get())), first);
    entry->initStart().setMode(ipc::bytes("standard"));
    entry->getStart().setWritable(true);
    writer->append(*entry);
    activate();
    entry->initIntent().initCall().setOperation(Operation::WRITE);
    writer->append(*entry);
    for (const auto it :
         {Operation::WRITE, Operation::READ, Operation::READ, Operation::LIST_DIR}) {
      call(it);
    }
    for (const auto it : {Operation::WRITE, Operation::READ, Operation::SEARCH}) call(it, "hidden");
  }

  ~AttestationTest() noexcept override {
  }  // NOLINT(modernize-use-equals-default): a Draft's may throw.

  void call(Operation operation, std::string_view blockReason = "") {
    entry->initCall().setOperation(operation);
    entry->getCall().setBlockReason(ipc::bytes(blockReason));
    writer->append(*entry);
  }

  void activate() {
    entry->initState().setTo(ipc::bytes("active"));
    writer->append(*entry);
  }

  void resume(const SigningKey& key) {
    LineReader log(fileWith(contentOf(file)), "log");
    ipc::Draft<ipc::History> history;
    readHistory(log, {.pinned = {first.publicKey(), second.publicKey()}}, *history);
    writer.emplace(ipc::Fd(dup(file.get())), key, history->getTail());
    entry->initResume().setMode(ipc::bytes("supervised"));
    writer->append(*entry);
  }

  void end(std::string_view outcome = "completed") {
    entry->initEnd().setOutcome(ipc::bytes(outcome));
    writer->append(*entry);
  }

  /// What the relay would say if the log's head were its last checkpoint.
  Json claims() const {
    return {{"format", 1},
            {"filesRead", 2},
            {"filesWritten", 1},
            {"commandsRun", 4},
            {"operationsBlocked", 3},
            {"buyerAborted", false},
            {"completedClean", true},
            {"mode", "standard"},
            {"permissions", {{"read", true}, {"write", true}}},
            {"relayKey", spelled(relay)},
            {"sessionKeys", Json::array({spelled(first)})},
            {"checkpoint", {{"seq", writer->count() - 1}, {"headHash", writer->headHash()}}}};
  }

  std::string attest(const Json& changes = Json::object()) const {
    Json object = claims();
    object.merge_patch(changes);
    return relay.sign(object.dump());
  }

  AttestedReport check(std::string_view attestation) const {
    LineReader log(fileWith(contentOf(file)), "log");
    return verifyAttestedLog(log, {}, attestation, pins);
  }

  void expectMismatch(std::string_view attestation, const std::string& cause) const {
    const AttestedReport report = check(attestation);
    EXPECT_EQ(report.verdict(), Verdict::Altered) << cause;
    EXPECT_THAT(report.mismatches, ElementsAre(HasSubstr(cause)));
  }

  void expectDoubt(std::string_view attestation, const std::string& cause) const {
    const AttestedReport report = check(attestation);
    EXPECT_EQ(report.verdict(), Verdict::Unproven) << cause;
    EXPECT_THAT(report.doubts, ElementsAre(HasSubstr(cause)));
  }

  ipc::Fd file = fileWith("");
  SigningKey relay;
  SigningKey first;
  SigningKey second;
  SigningKey third;
  RelayPins pins{.given = {relay.publicKey()}};
  std::optional<LogWriter> writer;
  ipc::Draft<ipc::LogEntry> entry;
};

TEST_F(AttestationTest, OnlyAPinFromOutsideMakesTheRelaysKeyCount) {
  end();
  EXPECT_EQ(check(attest()).verdict(), Verdict::Intact);
  pins = {.recorded = relay.publicKey()};
  EXPECT_EQ(check(attest()).verdict(), Verdict::Intact);
  pins = {};
  expectDoubt(attest(), "anyone could have made it");
  pins = {.given = {first.publicKey()}, .recorded = relay.publicKey()};
  expectDoubt(attest(), "not among those given");
  pins = {.recorded = second.publicKey()};
  expectMismatch(attest(), "not the relay's key on record");
}

TEST_F(AttestationTest, EachCountMustBeTheLogs) {
  end();
  for (const auto& [name, value] : kAttestedCounts) {
    const int logged = claims()[name];
    for (const int said : {logged - 1, logged + 1}) {
      expectMismatch(attest({{name, said}}), std::string(name) + " differs: the attestation has " +
                                                 std::to_string(said) + ", the log " +
                                                 std::to_string(logged));
    }
    expectMismatch(attest({{name, nullptr}}), std::string("has no valid ") + name);
    expectMismatch(attest({{name, -1}}), std::string("has no valid ") + name);
  }
}

TEST_F(AttestationTest, EachOtherFieldMustBeTheLogs) {
  end();
  expectMismatch(attest({{"mode", "supervised"}}), "mode differs");
  expectMismatch(attest({{"permissions", {{"read", false}}}}), "permissions.read differs");
  expectMismatch(attest({{"permissions", {{"write", false}}}}), "permissions.write differs");
  expectMismatch(attest({{"buyerAborted", true}}), "the outcome differs");
  expectMismatch(attest({{"completedClean", false}}), "the outcome differs");
  expectMismatch(attest({{"sessionKeys", Json::array({spelled(second)})}}), "of another session");
  expectMismatch(attest({{"sessionKeys", Json::array()}}), "of another session");
  expectMismatch(attest({{"sessionKeys", Json::array({spelled(first), spelled(second)})}}),
                 "is not in the log");
  expectMismatch(attest({{"sessionKeys", Json::array({"x"})}}), "has no valid sessionKeys");
  expectMismatch(attest({{"checkpoint", {{"seq", UINT64_MAX}}}}), "has no valid seq");
  expectMismatch(attest({{"format", 2}}), "is not of format 1");
}

TEST_F(AttestationTest, AnAbortedLogIsNotAnAcceptedOne) {
  end("aborted");
  expectMismatch(attest(), "the attestation has completed, the log aborted");
}

TEST_F(AttestationTest, TheLogMustReachTheCheckpointAndMeetIt) {
  end();
  const auto faultWith = [&](const Json& checkpoint) {
    const AttestedReport report = check(attest({{"checkpoint", checkpoint}}));
    EXPECT_EQ(report.verdict(), Verdict::Altered);
    return report.log.fault.value().what;
  };
  EXPECT_THAT(faultWith({{"headHash", ipc::contentHash("")}}), HasSubstr("differs from the check"));
  EXPECT_THAT(faultWith({{"seq", writer->count()}}), HasSubstr("shorter than its checkpoint"));
}

TEST_F(AttestationTest, OnlyTheClosingEntriesMayFollowTheCheckpoint) {
  const std::string early = attest();
  EXPECT_EQ(check(early).verdict(), Verdict::Unproven);
  end();
  EXPECT_EQ(check(early).verdict(), Verdict::Intact);
  expectDoubt(attest({{"checkpoint", nullptr}}), "has no checkpoint");
}

TEST_F(AttestationTest, CallsPastTheCheckpointLeaveTheLogUnproven) {
  const Json early = claims()["checkpoint"];
  call(Operation::READ, "hidden");
  end();
  for (const int blocked : {3, 4}) {
    expectDoubt(attest({{"checkpoint", early}, {"operationsBlocked", blocked}}),
                "entries 10 to 11 are not attested");
  }
  expectMismatch(attest({{"checkpoint", early}, {"operationsBlocked", 5}}), "operationsBlocked");
}

TEST_F(AttestationTest, AResumedLogCountsOnAndNeedsEachKeyThatServed) {
  resume(second);  // It dies before it reaches the relay.
  resume(third);
  activate();
  call(Operation::READ);
  end();
  EXPECT_THAT(writer->tally(), testing::FieldsAre(3, 1, 5, 3));
  Json changes = {{"filesRead", 3}, {"commandsRun", 5}};
  expectMismatch(attest(changes), "the log's key " + spelled(third) + " is not in the attestation");
  changes["sessionKeys"] = Json::array({spelled(first), spelled(third)});
  EXPECT_EQ(check(attest(changes)).verdict(), Verdict::Intact);
}

TEST_F(AttestationTest, AStrangersKeyCannotEndTheLog) {
  const std::string early = attest();
  resume(second);
  end();
  expectDoubt(early, "are not attested");
}

TEST_F(AttestationTest, NoByteOfItCanBeChanged) {
  end();
  const std::string line = attest();
  for (size_t at = 0; at < line.size(); ++at) {
    std::string changed = line;
    changed[at] ^= 1;
    EXPECT_THROW(Attestation::parse(changed), BadAttestation) << changed;
  }
  expectMismatch(second.sign(claims().dump()), "does not match its signature");
}

TEST_F(AttestationTest, AFileAsEditorsSaveItIsReadOrExplained) {
  end();
  const std::string line = attest();
  for (const std::string& saved : {line + "\r\n", "\xEF\xBB\xBF" + line + "\n", line + "\n\n"}) {
    EXPECT_EQ(check(saved).verdict(), Verdict::Intact) << saved;
  }
  expectMismatch(Json::parse(line).dump(2), "was re-indented");
  expectMismatch(Json::parse(line.substr(0, line.size() - 1) + R"(,"x":1})").dump(), "added");
  expectMismatch(claims().dump(), "has no signature");
  expectMismatch("\xFF\xFE{", "UTF-16");
  expectMismatch("\n", "is empty");
  expectMismatch(line.substr(0, 40), "is not a JSON object");
  expectMismatch(R"({"filesRead":2})", "is not one that jailbox-relay made");
  expectMismatch(line + std::string(ipc::kMaxAttestationSize, ' '), "bytes long");
}

}  // namespace
}  // namespace auditor
