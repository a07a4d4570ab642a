#include "netbridge/bridge/junction41/payloads.h"

#include <boost/json/parse.hpp>
#include <fmt/format.h>

#include <algorithm>

#include "ipc/bytes.h"
#include "ipc/frame.h"
#include "netbridge/protocol/json.h"
#include "netbridge/protocol/json_text.h"
#include "netbridge/protocol/mcp/dispatcher.h"
#include "policy/base64.h"
#include "policy/text.h"

namespace netbridge::junction41 {
namespace {

using namespace std::string_view_literals;

constexpr size_t kKeySize = 32;
constexpr size_t kMaxAttestation = 64 << 10;

// The DER that precedes an Ed25519 key in a SubjectPublicKeyInfo (RFC 8410).
constexpr auto kKeyPrefix = "\x30\x2a\x30\x05\x06\x03\x2b\x65\x70\x03\x21\x00"sv;

std::string text(capnp::Data::Reader field) {
  return policy::toValidUtf8(ipc::view(field));
}

json::array firstNames(const std::vector<std::string>& names, size_t maxNames) {
  json::array list;
  for (const std::string& name : std::span(names).first(std::min(maxNames, names.size()))) {
    list.emplace_back(policy::toValidUtf8(name));
  }
  return list;
}

// As the log has it, because an attestation's counts are checked against the log.
std::string_view operationOf(const ToolCall& call) {
  if (call.searches()) return "search";
  switch (call.kind()) {
    case ipc::Action::LIST:
    case ipc::Action::WALK:
      return "list_dir";
    case ipc::Action::PREVIEW:
      return "read";
    default:
      return call.tool() == nullptr || call.tool()->effect == Effect::Reads ? "read" : "write";
  }
}

json::object metadataOf(std::string_view operation, std::string asked,
                        ipc::ToBridge::Answer::Reader answer) {
  const auto result = answer.getResult();
  // Where a refused path really leads is not the agent's business.
  const bool resolved = !result.isRefusal() && result.getPath().size() > 0;
  json::object metadata = {{"operation", operation},
                           {"path", resolved ? text(result.getPath()) : std::move(asked)},
                           {"sovguardScore", answer.getScore()}};
  if (answer.getApproved()) metadata["approved"] = true;
  if (!answer.getLogged()) metadata["logged"] = false;
  if (result.isRefusal()) {
    metadata["blocked"] = true;
    metadata["blockReason"] = text(result.getRefusal().getReason());
  } else if (result.isContent()) {
    metadata["sizeBytes"] = result.getContent().getFileSize();
    metadata["contentHash"] = text(result.getContent().getFileHash());
  } else if (result.isChanged() && result.getChanged().getHash().size() > 0) {
    metadata["sizeBytes"] = result.getChanged().getSize();
    metadata["contentHash"] = text(result.getChanged().getHash());
  }
  return metadata;
}

}  // namespace

Announcement Announcement::from(ipc::ToBridge::Announcement::Reader given) {
  if (given.getPublicKey().size() != kKeySize) throw ipc::ProtocolError("a key has a wrong size");
  const std::string der = std::string(kKeyPrefix) + ipc::copy(given.getPublicKey());
  return {fmt::format("-----BEGIN PUBLIC KEY-----\n{}\n-----END PUBLIC KEY-----\n",
                      policy::toBase64(der)),
          text(given.getDirectoryHash()),
          ipc::copy(given.getAllowed()),
          text(given.getMode()),
          given.getWritable(),
          text(given.getSession())};
}

std::string authPayload(const Credential& credential) {
  const char* name = credential.isReconnectToken ? "reconnectToken" : "uid";
  return json::serialize(
      json::object{{"type", "buyer"}, {name, policy::toValidUtf8(credential.secret)}});
}

std::string preScanPayload(const Announcement& announcement, size_t maxNames) {
  json::object payload = {{"directoryHash", announcement.directoryHash},
                          {"excludedFiles", json::array()}};
  if (!announcement.allowed.empty()) {
    payload["exclusionOverrides"] = firstNames(announcement.allowed, maxNames);
  }
  return json::serialize(payload);
}

std::string sessionKeyPayload(const Announcement& announcement) {
  return json::serialize(
      json::object{{"publicKey", announcement.publicKey},
                   {"logId", announcement.session},
                   {"mode", announcement.mode},
                   {"permissions", {{"read", true}, {"write", announcement.writable}}}});
}

std::string outcomePayload(ipc::ToBridge::Answer::Reader outcome) {
  return json::serialize(json::object{
      {"metadata", metadataOf("write", text(outcome.getResult().getPath()), outcome)}});
}

std::string checkpointPayload(ipc::ToBridge::Checkpoint::Reader checkpoint) {
  const json::object counts = {{"filesRead", checkpoint.getFilesRead()},
                               {"filesWritten", checkpoint.getFilesWritten()},
                               {"commandsRun", checkpoint.getCommandsRun()},
                               {"operationsBlocked", checkpoint.getOperationsBlocked()}};
  return json::serialize(json::object{{"seq", checkpoint.getSeq()},
                                      {"headHash", text(checkpoint.getHeadHash())},
                                      {"counts", counts}});
}

std::string auditLogPayload(const Announcement& announcement, std::string_view log) {
  std::string entries(policy::trim(log));
  std::ranges::replace(entries, '\n', ',');
  return fmt::format(R"({{"publicKey":{},"entries":[{}]}})", quote(announcement.publicKey),
                     entries);
}

std::string resultPayload(std::string_view id, const ToolCall& call, const Reply& reply,
                          ipc::ToBridge::Answer::Reader answer, Dialect dialect) {
  std::string json =
      fmt::format(R"({{"id":{},"success":{},"metadata":{},)", id, !reply.isError,
                  json::serialize(metadataOf(operationOf(call), std::string(call.path()), answer)));
  if (dialect == Dialect::Mcp) {
    mcp::appendBlocks(json += R"("result":{"content":)", reply);
    json += "}}";
    return json;
  }
  const std::string note = fmt::to_string(fmt::join(reply.notes, "\n"));
  if (reply.isError) {
    const std::string error = fmt::format("{}{}{}", reply.text(), note.empty() ? "" : "\n", note);
    return json + R"("error":)" + quote(error) + "}";
  }
  json += R"("result":{"_meta":{)";
  if (!note.empty()) appendQuoted(json += R"("note":)", note);
  appendQuoted(json += R"(},"content":[{"type":"text","text":)", reply.text());
  json += "}]}}";
  return json;
}

std::string decodeKey(std::string_view base64) {
  const std::string key = policy::fromBase64(base64).value_or("");
  return key.size() == kKeySize ? key : "";
}

std::string_view attestationIn(std::string_view event) {
  const size_t start = event.find('{');
  const size_t end = event.rfind('}');
  if (event.size() > kMaxAttestation || start > end || end == std::string_view::npos) return "";
  const std::string_view payload = event.substr(start, end + 1 - start);
  json::error_code ignored;
  const bool isObject = json::parse(payload, ignored).is_object();
  return isObject && payload.find('\n') == std::string_view::npos ? payload : "";
}

}  // namespace netbridge::junction41
