#include "auditor/attestation.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "auditor/public_key.h"
#include "ipc/session_record.h"

namespace auditor {
namespace {

constexpr int kFormat = 1;

// What an editor puts around the line is no part of what was signed.
std::string_view lineIn(std::string_view file) {
  constexpr std::string_view kBom = "\xEF\xBB\xBF";
  constexpr std::string_view kSpace = " \t\r\n";
  if (file.size() > ipc::kMaxAttestationSize) {
    throw BadAttestation(fmt::format("is over {} bytes long", ipc::kMaxAttestationSize));
  }
  if (file.starts_with("\xFF\xFE") || file.starts_with("\xFE\xFF")) {
    throw BadAttestation("was converted to UTF-16; use an exact copy");
  }
  if (file.starts_with(kBom)) file.remove_prefix(kBom.size());
  const size_t first = file.find_first_not_of(kSpace);
  if (first == std::string_view::npos) throw BadAttestation("is empty");
  return file.substr(first, file.find_last_not_of(kSpace) + 1 - first);
}

[[noreturn]] void throwInvalid(std::string_view name) {
  throw BadAttestation(fmt::format("has no valid {}", name));
}

const Json& required(const Json& object, const char* name, Json::value_t type) {
  const Json& value = member(object, name);
  if (value.type() != type) throwInvalid(name);
  return value;
}

PublicKey keyIn(const Json& value, std::string_view name) {
  const auto key = value.is_string() ? decodeKey(value.get<std::string>()) : std::nullopt;
  if (!key) throwInvalid(name);
  return *key;
}

void checkFormat(const Json& object) {
  if (!object.contains("relayKey") && !object.contains("sessionKeys")) {
    throw BadAttestation("is not one that jailbox-relay made: it has no relayKey");
  }
  if (required(object, "format", Json::value_t::number_unsigned) != kFormat) {
    throw BadAttestation(fmt::format("is not of format {}; a later jailbox may read it", kFormat));
  }
}

void checkSignature(std::string_view line, const Json& object, const PublicKey& key) {
  if (isSignedBy(line, key)) return;
  if (!member(object, "signature").is_string()) throw BadAttestation("has no signature");
  if (std::prev(object.end()).key() != "signature") {
    throw BadAttestation("has members after its signature: they were added, or sorted");
  }
  if (isSignedBy(object.dump(), key)) {
    throw BadAttestation(
        "was re-indented or reformatted, and the signature is of its exact bytes; "
        "use an exact copy, or make it one line again with jq -c");
  }
  throw BadAttestation("does not match its signature");
}

std::optional<Checkpoint> checkpointIn(const Json& object) {
  const Json& checkpoint = member(object, "checkpoint");
  if (checkpoint.is_null()) return std::nullopt;
  const uint64_t seq = required(checkpoint, "seq", Json::value_t::number_unsigned);
  if (seq == UINT64_MAX) throwInvalid("seq");
  return Checkpoint{seq + 1, required(checkpoint, "headHash", Json::value_t::string)};
}

}  // namespace

Terms Terms::in(const Json& object) {
  const Json& permissions = member(object, "permissions");
  return {textOf(object, "mode"), member(permissions, "read") == true,
          member(permissions, "write") == true};
}

Attestation Attestation::parse(std::string_view file) try {
  const std::string_view line = lineIn(file);
  const Json object = parseEntry(line);
  checkFormat(object);
  const PublicKey relayKey = keyIn(member(object, "relayKey"), "relayKey");
  checkSignature(line, object, relayKey);
  Attestation attestation{
      .jobId = textOf(object, "jobId"),
      .timestamp = textOf(object, "timestamp"),
      .relayKey = relayKey,
      .checkpoint = checkpointIn(object),
      .terms = Terms::in(object),
      .completed =
          member(object, "completedClean") == true && member(object, "buyerAborted") == false,
  };
  for (const Json& key : required(object, "sessionKeys", Json::value_t::array)) {
    attestation.sessionKeys.push_back(keyIn(key, "sessionKeys"));
  }
  for (const auto& [name, value] : kAttestedCounts) {
    attestation.tally.*value = required(object, name, Json::value_t::number_unsigned);
  }
  return attestation;
} catch (const BadEntry& bad) {
  throw BadAttestation(bad.what());
}

}  // namespace auditor
