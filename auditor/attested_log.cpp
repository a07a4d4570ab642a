#include "auditor/attested_log.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "auditor/public_key.h"

namespace auditor {
namespace {

/// Gathers from a log's entries what an attestation speaks of, and then compares the two.
class Comparison {
 public:
  Comparison(const Attestation& attested, AttestedReport& report)
      : attested_(attested),
        report_(report),
        covered_(attested.checkpoint ? attested.checkpoint->count : 0),
        unseenKeys_(attested.sessionKeys) {}

  void take(const Json& entry) {
    const std::string operation = textOf(entry, "operation");
    if (operation == kStart) terms_ = Terms::in(entry);
    if (operation == kStart || operation == kResume) takeKey(textOf(entry, "publicKey"));
    const bool isCovered = numberOf(entry, "seq") < covered_;
    const bool isCall = whole_.take(entry);
    if (isCovered) upToCheckpoint_.take(entry);
    // A key of a resume that never reached the relay is vouched for by the chain alone.
    const bool inUse = isCall || (operation == "state" && textOf(entry, "to") == "active");
    if (inUse && !keyIsAttested_ && !strayKey_) strayKey_ = key_;
    // The closing entries add nothing to what is attested.
    if (!isCovered && !(keyIsAttested_ && (operation == "state" || operation == kEnd))) {
      workFollows_ = true;
    }
  }

  void finish() {
    if (terms_ && unseenKeys_.size() == attested_.sessionKeys.size()) {
      mismatch("the attestation is of another session: none of its keys signed this log");
    }
    if (report_.log.fault || !terms_ || !report_.mismatches.empty()) return;
    compareKeys();
    compareTerms();
    compareCounts();
    compareOutcome();
    if (!attested_.checkpoint) {
      report_.doubts.emplace_back("the attestation has no checkpoint, so it fixes no entry");
    } else if (workFollows_) {
      report_.doubts.push_back(fmt::format(
          "the log goes on past the attestation's checkpoint: entries {} to {} are not attested",
          covered_, report_.log.entries - 1));
    }
  }

 private:
  void takeKey(const std::string& text) {
    key_ = decodeKey(text).value();
    keyIsAttested_ = std::ranges::count(attested_.sessionKeys, key_) > 0;
    std::erase(unseenKeys_, key_);
  }

  void compareKeys() {
    if (strayKey_) {
      mismatch(fmt::format("sessionKeys differ: the log's key {} is not in the attestation",
                           encodeKey(*strayKey_)));
    }
    if (!unseenKeys_.empty()) {
      mismatch(fmt::format("sessionKeys differ: the attested key {} is not in the log",
                           encodeKey(unseenKeys_.front())));
    }
  }

  void compareTerms() {
    const Terms& said = attested_.terms;
    if (said.mode != terms_->mode) differs("mode", said.mode, terms_->mode);
    if (said.read != terms_->read) differs("permissions.read", said.read, terms_->read);
    if (said.write != terms_->write) differs("permissions.write", said.write, terms_->write);
  }

  // The relay also counts the calls that it saw after the last checkpoint. Where the log has none
  // there, the two bounds are one.
  void compareCounts() {
    for (const auto& [name, value] : kAttestedCounts) {
      const uint64_t said = attested_.tally.*value;
      const uint64_t logged = std::clamp(said, upToCheckpoint_.*value, whole_.*value);
      if (said != logged) differs(name, said, logged);
    }
  }

  void compareOutcome() {
    const std::optional<std::string>& outcome = report_.log.outcome;
    if (!outcome || attested_.completed == (*outcome == "completed")) return;
    differs<std::string>("the outcome", attested_.completed ? "completed" : "aborted", *outcome);
  }

  template <typename Value>
  void differs(std::string_view name, const Value& said, const Value& logged) {
    mismatch(fmt::format("{} differs: the attestation has {:.64}, the log {:.64}", name,
                         fmt::format("{}", said), fmt::format("{}", logged)));
  }

  void mismatch(std::string sentence) { report_.mismatches.push_back(std::move(sentence)); }

  const Attestation& attested_;
  AttestedReport& report_;
  /// The entries up to the checkpoint.
  uint64_t covered_;
  std::optional<Terms> terms_;
  Tally upToCheckpoint_;
  Tally whole_;
  PublicKey key_{};
  bool keyIsAttested_ = false;
  /// Attested, and so far not in the log.
  std::vector<PublicKey> unseenKeys_;
  /// The first that served the relay, and is not attested.
  std::optional<PublicKey> strayKey_;
  bool workFollows_ = false;
};

void checkRelayKey(const PublicKey& key, const RelayPins& pins, AttestedReport& report) {
  const bool given = !pins.given.empty();
  report.relayKeyPinned = given ? std::ranges::count(pins.given, key) > 0 : pins.recorded == key;
  if (report.relayKeyPinned) return;
  if (!given && pins.recorded) {
    report.mismatches.push_back(
        fmt::format("the attestation is signed with the key {}, not the relay's key on record, {}",
                    encodeKey(key), encodeKey(*pins.recorded)));
    return;
  }
  report.doubts.push_back(
      fmt::format("the relay's key {} is not pinned: {}", encodeKey(key),
                  given ? "it is not among those given with --key"
                        : "anyone could have made it; get the relay's key from its operator, and "
                          "give it with --key"));
}

}  // namespace

Verdict AttestedReport::verdict() const {
  if (!mismatches.empty()) return Verdict::Altered;
  const Verdict ofLog = log.verdict();
  return ofLog == Verdict::Intact && !doubts.empty() ? Verdict::Unproven : ofLog;
}

AttestedReport verifyAttestedLog(LineReader& log, Evidence evidence, std::string_view file,
                                 const RelayPins& pins, const ipc::ThreadTeam& team) {
  AttestedReport report;
  try {
    report.attestation = Attestation::parse(file);
  } catch (const BadAttestation& bad) {
    report.mismatches.push_back(fmt::format("the attestation {}", bad.what()));
    report.log = verifyLog(log, evidence, {}, team);
    return report;
  }
  const Attestation& attested = *report.attestation;
  if (attested.checkpoint) evidence.checkpoints.push_back(*attested.checkpoint);
  Comparison comparison(attested, report);
  report.log = verifyLog(
      log, evidence, [&](const Json& entry) { comparison.take(entry); }, team);
  comparison.finish();
  checkRelayKey(attested.relayKey, pins, report);
  // Each key is now attested, or lies under the checkpoint, or has raised a mismatch or a doubt.
  if (report.relayKeyPinned) report.log.unpinnedKey.reset();
  return report;
}

}  // namespace auditor
