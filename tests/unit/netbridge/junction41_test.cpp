#include <openssl/pem.h>

#include "netbridge/bridge/junction41/payloads.h"
#include "netbridge/protocol/json_text.h"
#include "netbridge/protocol/junction41/tools.h"
#include "netbridge/protocol/socketio/packet.h"
#include "policy/base64.h"
#include "tests/unit/netbridge/exchange.h"

namespace netbridge::junction41 {
namespace {

constexpr Room kSmall{8000};

Exchange ask(std::string_view tool, std::string_view params) {
  return {tools(), tool, params, kRemote, kSmall};
}

Json payloadOf(Exchange& exchange, const Reply& reply) {
  const std::string payload = resultPayload(R"("1")", exchange.call, reply, exchange.answer());
  EXPECT_LE(socketio::encodeEvent("/jailbox", "mcp:result", payload).size(), kSmall.escaped);
  return Json::parse(payload);
}

TEST(RelayRead, HasTheShapeThatAgentsExpect) {
  auto exchange = ask("read_file", R"({"path":"link"})");
  exchange.result().setPath(bytes("empty"));
  exchange.result().initContent().setFileHash(bytes("sha256:00"));
  EXPECT_EQ(payloadOf(exchange, exchange.reply()), R"({"id":"1","success":true,
      "result":{"content":[{"type":"text","text":""}],"_meta":{}},
      "metadata":{"operation":"read","path":"empty","sizeBytes":0,"contentHash":"sha256:00",
                  "sovguardScore":0}})"_json);
}

TEST(RelayRead, IsWholeOrRefusedAndAlwaysFits) {
  size_t served = 0;
  size_t refused = 0;
  for (size_t lines = 3000; lines < 4100; lines += 25) {
    auto exchange = ask("read_file", R"({"path":"a"})");
    const std::string file(lines, '\n');
    Json payload = payloadOf(exchange, exchange.replyWithFile(file));
    if (payload["success"] == true) {
      ++served;
      EXPECT_EQ(payload["result"]["content"][0]["text"], file);
    } else {
      ++refused;
      EXPECT_THAT(payload["error"].get<std::string>(), HasSubstr("too large for this relay"));
    }
  }
  EXPECT_GT(served, 0U);
  EXPECT_GT(refused, 0U);
}

TEST(RelayResult, OfARefusalNamesItsReasonAndThePathAsAsked) {
  auto exchange = ask("write_file", R"({"path":"a","content":""})");
  exchange.result().setPath(bytes("elsewhere"));
  auto refusal = exchange.result().initRefusal();
  refusal.setReason(bytes("read-only session"));
  refusal.setMessage(bytes("No"));
  EXPECT_EQ(payloadOf(exchange, exchange.reply()), R"({"id":"1","success":false,
      "error":"No. Describe the change to the buyer instead",
      "metadata":{"operation":"write","path":"a","sovguardScore":0,"blocked":true,
                  "blockReason":"read-only session"}})"_json);
}

TEST(RelayWrite, SaysHowManyBytes) {
  auto exchange = ask("write_file", R"({"path":"a","content":"é"})");
  exchange.result().initChanged().setSize(2);
  exchange.answer().setApproved(true);
  Json payload = payloadOf(exchange, exchange.reply());
  EXPECT_EQ(payload["result"]["content"][0]["text"], "Written: a (2 bytes)");
  EXPECT_EQ(payload["metadata"]["approved"], true);
}

TEST(RelayList, IsJsonWithItsNoteApart) {
  auto exchange = ask("list_directory", "{}");
  EXPECT_EQ(view(exchange.action().getPath()), ".");
  std::vector<EntrySpec> entries = {{"a\n\xFF", ipc::NodeType::FILE, 3},
                                    {"b", ipc::NodeType::FOLDER},
                                    {"c", ipc::NodeType::LINK}};
  entries.resize(1000, {"filler"});
  Json payload = payloadOf(exchange, exchange.replyWithEntries(entries));
  Json listed = Json::parse(payload["result"]["content"][0]["text"].get<std::string>());
  EXPECT_EQ(listed[0], R"({"name":"a\n\ufffd","type":"file","size":3})"_json);
  EXPECT_EQ(listed[1], R"({"name":"b","type":"directory"})"_json);
  EXPECT_EQ(listed[2], R"({"name":"c","type":"symlink"})"_json);
  EXPECT_THAT(payload["result"]["_meta"]["note"].get<std::string>(),
              HasSubstr("offset=" + std::to_string(listed.size())));
  EXPECT_EQ(payload["metadata"]["operation"], "list_dir");
}

TEST(RelayTree, DoesNotCallAFolderEmptyThatItDidNotEnter) {
  const Reply reply =
      ask("directory_tree", R"({"depth":2})")
          .replyWithEntries({{"a", ipc::NodeType::FOLDER}, {"a/b", ipc::NodeType::FOLDER}});
  EXPECT_EQ(reply.text(),
            R"([{"name":"a","type":"directory","children":[{"name":"b","type":"directory"}]}])");
}

TEST(RelaySearch, IsARegexOnContents) {
  auto exchange = ask("search_files", R"({"pattern":"a+","glob":"*.c"})");
  const auto search = exchange.action().getSearch();
  EXPECT_TRUE(search.getIsRegex());
  EXPECT_EQ(view(search.getQuery()), "a+");
  EXPECT_EQ(view(search.getGlob()), "*.c");
  auto line = exchange.result().initMatches().initLines(1)[0];
  line.setPath(bytes("x.c"));
  line.setNumber(4);
  line.setText(bytes("aa"));
  EXPECT_EQ(exchange.reply().text(), R"([{"file":"x.c","line":4,"content":"aa"}])");
}

TEST(RelayResult, SaysWhenItHasNoLogEntry) {
  auto exchange = ask("read_file", R"({"path":"a"})");
  const Reply reply = exchange.replyWithFile("");
  EXPECT_FALSE(payloadOf(exchange, reply)["metadata"].contains("logged"));
  exchange.answer().setLogged(false);
  EXPECT_EQ(payloadOf(exchange, reply)["metadata"]["logged"], false);
}

TEST(RelayKey, IsExactly32BytesInBase64) {
  const std::string key(32, '\xFE');
  EXPECT_EQ(decodeKey(policy::toBase64(key)), key);
  EXPECT_EQ(decodeKey(policy::toBase64(key + "x")), "");
  EXPECT_EQ(decodeKey(policy::toBase64(key.substr(1))), "");
  EXPECT_EQ(decodeKey(std::string(44, '!')), "");
}

TEST(Attestation, KeepsItsBytes) {
  const std::string payload = R"({"z":1.0, "a":{"b":"\u0041}"}})";
  EXPECT_EQ(attestationIn(R"(["jailbox:attestation",)" + payload + "]"), payload);
  for (const char* event : {R"(["a"])", R"(["a",{},{}])", "[\"a\",{\n}]", R"(["a","}{"])"}) {
    EXPECT_EQ(attestationIn(event), "") << event;
  }
}

TEST(Announcement, GivesAKeyThatOpenSslReads) {
  const std::string key(32, '\x42');
  ipc::Draft<ipc::ToBridge::Announcement> given;
  given->setPublicKey(bytes(key));
  const std::string pem = Announcement::from(*given).publicKey;

  const std::unique_ptr<BIO, decltype(&BIO_free)> input(BIO_new_mem_buf(pem.c_str(), -1), BIO_free);
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> parsed(
      PEM_read_bio_PUBKEY(input.get(), nullptr, nullptr, nullptr), EVP_PKEY_free);
  ASSERT_TRUE(parsed);
  EXPECT_EQ(EVP_PKEY_id(parsed.get()), EVP_PKEY_ED25519);
  std::string raw(32, '\0');
  size_t size = raw.size();
  EVP_PKEY_get_raw_public_key(parsed.get(), reinterpret_cast<unsigned char*>(raw.data()), &size);
  EXPECT_EQ(raw, key);
}

TEST(Announcement, NamesAsManyFilesAsAllowed) {
  const Announcement announcement{"key", "hash", {".env", "\xFF/", "c"}};
  EXPECT_EQ(
      Json::parse(preScanPayload(announcement, 2)),
      R"({"directoryHash":"hash","excludedFiles":[],"exclusionOverrides":[".env","\ufffd/"]})"_json);
}

TEST(AuditLog, KeepsTheSignedBytes) {
  EXPECT_EQ(auditLogPayload({"key"}, "{\"z\":1,\"a\":\"\\u00e9\\n\"}\n{\"seq\":1}\n"),
            R"({"publicKey":"key","entries":[{"z":1,"a":"\u00e9\n"},{"seq":1}]})");
}

}  // namespace
}  // namespace netbridge::junction41
