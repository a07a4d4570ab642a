// ENTRIES|CLAIMS|DAMAGE: the members of a log's entries, an entry a line, and those of an
// attestation. Both are chained and signed here, since no fuzzer can guess a signature, and
// whoever has a key can sign anything. Then the damage must be noticed.

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <sstream>

#include "auditor/attested_log.h"
#include "auditor/entry_text.h"
#include "auditor/history.h"
#include "auditor/log_table.h"
#include "auditor/public_key.h"
#include "auditor/signing_key.h"
#include "ipc/bytes.h"
#include "ipc/digest.h"
#include "ipc/frame.h"
#include "policy/base64.h"
#include "policy/text.h"
#include "tests/fuzz/target.h"

namespace fuzz {
namespace {

using namespace auditor;

constexpr size_t kMaxEntries = 6;

const SigningKey& key() {
  static const SigningKey key;
  return key;
}

LineReader readerOf(std::string_view log) {
  return {ipc::makeMemoryFile(log), "log"};
}

struct Proof {
  Proof(std::string_view entries, std::string_view claims) {
    const std::string spelledKey = encodeKey(key().publicKey());
    std::istringstream lines{std::string(entries)};
    std::string head(kGenesis);
    size_t seq = 0;
    for (std::string members; seq < kMaxEntries && std::getline(lines, members); ++seq) {
      const std::string line = key().sign(fmt::format(
          R"({{"seq":{},{},"publicKey":"{}","prevHash":"{}"}})", seq, members, spelledKey, head));
      head = ipc::contentHash(line);
      log += line + '\n';
    }
    attestation = key().sign(fmt::format(R"({{"relayKey":"{0}","sessionKeys":["{0}"],)"
                                         R"("checkpoint":{{"seq":{1},"headHash":"{2}"}},{3}}})",
                                         spelledKey, seq - 1, head, claims));
  }

  Verdict verdict() const {
    LineReader reader = readerOf(log);
    return verifyAttestedLog(reader, {}, attestation, {.given = {key().publicKey()}}).verdict();
  }

  std::string log;
  std::string attestation;
};

/// As `jailbox log` shows it, and as a resume reads it.
void checkReaders(const std::string& log) {
  const Evidence evidence{.pinned = {key().publicKey()}};
  LogTable table;
  LineReader reader = readerOf(log);
  const Report report = verifyLog(reader, evidence, [&](const Json& entry) {
    std::string shown = table.render(entry);
    std::erase(shown, '\n');
    require(policy::escapeForTerminal(shown) == shown);
  });
  if (report.fault) return;
  ipc::Draft<ipc::History> history;
  reader = readerOf(log);
  unless<std::runtime_error>([&] {
    readHistory(reader, evidence, *history);
    require(history->getTail().getSizeBytes() == log.size());
    return true;
  });
}

/// Whatever bytes a name has, they make one entry, and can be had back.
void checkWriter(std::string_view name) {
  ipc::Draft<ipc::LogEntry> entry;
  entry->initCall().setPath(ipc::bytes(name));
  const std::string line = entryText(*entry, {1, {}, kGenesis}, key().publicKey());
  const Json parsed = parseEntry(line);
  require(line.find('\n') == std::string::npos);
  require(textOf(parsed, "path") == name ||
          policy::fromBase64(textOf(parsed, "pathBase64")) == name);
}

/// Two bytes say where, one says how much goes, and the rest comes in its place.
std::string damaged(std::string text, std::string_view damage) {
  const auto byte = [&](size_t at) -> size_t { return static_cast<uint8_t>(damage[at]); };
  return text.replace((byte(0) << 8 | byte(1)) % (text.size() + 1), byte(2), damage.substr(3));
}

void checkDamage(const Proof& sound, std::string_view damage) {
  Proof proof = sound;
  if (damage[0] % 2 == 0) {
    proof.log = damaged(sound.log, damage);
    require(proof.log == sound.log || proof.verdict() != Verdict::Intact);
  } else {
    proof.attestation = damaged(sound.attestation, damage);
    // An editor may put white space and a byte order mark around it.
    const bool whole = proof.attestation.find(sound.attestation) != std::string::npos;
    require(whole || proof.verdict() != Verdict::Intact);
  }
}

}  // namespace

void check(std::string_view input) {
  const auto [entries, claims, damage] = fields<3>(input);
  const Proof proof(entries, claims);
  checkReaders(proof.log);
  if (proof.verdict() == Verdict::Intact && damage.size() >= 3) checkDamage(proof, damage);
  checkWriter(damage);
  if (const auto pasted = parseKey(damage)) require(decodeKey(encodeKey(*pasted)) == pasted);
}

}  // namespace fuzz
