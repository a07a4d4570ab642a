#include <fcntl.h>
#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "auditor/attested_log.h"
#include "auditor/commands.h"
#include "auditor/entry_json.h"
#include "auditor/output.h"
#include "auditor/progress.h"
#include "auditor/public_key.h"
#include "auditor/verifier.h"
#include "ipc/session_record.h"
#include "policy/confine/profiles.h"
#include "policy/units.h"

namespace auditor {
namespace {

namespace fs = std::filesystem;
using Session = std::optional<ipc::StoredSession>;

struct Conclusion {
  std::string_view word;
  ExitStatus status;
};

Conclusion conclude(Verdict verdict) {
  if (verdict == Verdict::Intact) return {"intact", kSuccess};
  if (verdict == Verdict::Unproven) return {"unproven", kUnproven};
  return {"altered", kFailure};
}

// A session's own log answers to that session's record, whatever it says of itself.
Session sessionAround(const fs::path& log) {
  if (log.filename() != ipc::kLogFile) return std::nullopt;
  const fs::path folder = fs::canonical(fs::absolute(log).parent_path());
  Session session = ipc::findSession(folder.filename().native());
  return session && fs::equivalent(session->folder, folder) ? session : std::nullopt;
}

// This runs before confinement, so it does without a parser. The verifier checks the answer.
Session sessionNamedIn(LineReader& log) {
  constexpr std::string_view kMember = R"("session":")";
  const std::string_view line = log.peek().value_or(LineReader::Line{}).text;
  const size_t at = line.find(kMember);
  if (at == std::string_view::npos) return std::nullopt;
  const std::string_view rest = line.substr(at + kMember.size());
  return ipc::findSession(rest.substr(0, rest.find('"')));
}

// A session's folder and `.j41` both hold the two files side by side.
std::optional<std::string> logMeant(const Options& options) {
  if (options.log || !options.attestation || !options.session.empty()) return options.log;
  const fs::path beside = fs::path(*options.attestation).replace_filename(ipc::kLogFile);
  std::error_code missing;
  return fs::exists(beside, missing) ? std::optional(beside.native()) : std::nullopt;
}

// One byte more than an attestation may have, so that a longer file is known as such.
std::string readAttestation(const std::string& path) {
  const int opened = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY);
  if (opened < 0) ipc::throwErrno("cannot open " + path);
  const ipc::Fd file(opened);
  return ipc::readAll(file.get(), ipc::kMaxAttestationSize + 1, "cannot read " + path);
}

PublicKey keyOnRecord(std::string_view text, const ipc::SessionRecord& record) {
  const std::optional<PublicKey> key = decodeKey(text);
  if (!key) throw std::runtime_error("a key is damaged in the record of session " + record.id);
  return *key;
}

RelayPins relayPins(std::vector<PublicKey> given, const Session& session) {
  if (!session || session->record.relayKey.empty()) return {std::move(given)};
  return {std::move(given), keyOnRecord(session->record.relayKey, session->record)};
}

Evidence gatherEvidence(std::vector<PublicKey> given, const Session& session) {
  Evidence evidence{.pinned = std::move(given)};
  if (!session) return evidence;
  const ipc::SessionRecord& record = session->record;
  evidence.session = record.id;
  evidence.checkpoints = {{record.count, record.headHash}};
  for (const std::string& text : record.publicKeys) {
    evidence.sessionKeys.push_back(keyOnRecord(text, record));
  }
  // Whoever gives --key asks whether that key signed, not whether some key on record did.
  if (evidence.pinned.empty()) evidence.pinned = evidence.sessionKeys;
  return evidence;
}

std::vector<std::string> problemsOfLog(const Report& report, const Options& options, bool live) {
  if (const auto& fault = report.fault) {
    return {fmt::format("entry {} (line {}) {}", fault->entry, fault->entry + 1, fault->what)};
  }
  std::vector<std::string> problems;
  if (report.torn) {
    problems.push_back(fmt::format(
        "the last line is torn: entry {} is cut short or lacks its newline", report.entries));
  }
  if (!report.outcome) {
    problems.emplace_back(live ? "the log has not ended: its session is still running"
                               : "the log has not ended: its session died, or the end was cut off");
  }
  // With an attestation, it is the relay's key that wants a pin.
  if (report.unpinnedKey && !options.attestation) {
    problems.push_back(fmt::format(
        "the key {} is not pinned: {}", encodeKey(*report.unpinnedKey),
        options.keys.empty() ? "anyone could have made it; get the session's key from a source "
                               "that you trust, and give it with --key"
                             : "it is not among those given with --key"));
  }
  return problems;
}

std::vector<std::string> listProblems(const AttestedReport& found, const Options& options,
                                      bool live) {
  std::vector<std::string> problems = found.mismatches;
  std::ranges::copy(problemsOfLog(found.log, options, live), std::back_inserter(problems));
  std::ranges::copy(found.doubts, std::back_inserter(problems));
  return problems;
}

Json describe(const Attestation& attested, bool pinned) {
  Json object = {
      {"jobId", attested.jobId},
      {"timestamp", attested.timestamp},
      {"relayKey", encodeKey(attested.relayKey)},
      {"relayKeyPinned", pinned},
      {"entries", attested.checkpoint ? attested.checkpoint->count : 0},
  };
  for (const auto& [name, value] : kAttestedCounts) object[name] = attested.tally.*value;
  return object;
}

std::string asJson(const AttestedReport& found, const std::vector<std::string>& problems) {
  const Report& report = found.log;
  Json object = {
      {"verdict", conclude(found.verdict()).word},
      {"session", report.session},
      {"entries", report.entries},
      {"headHash", report.headHash},
      {"ended", report.outcome.has_value()},
      {"torn", report.torn},
      {"problems", problems},
  };
  if (report.outcome) object["outcome"] = *report.outcome;
  if (report.fault) object["firstBadEntry"] = report.fault->entry;
  if (report.unpinnedKey) object["unpinnedKey"] = encodeKey(*report.unpinnedKey);
  if (found.attestation) object["attestation"] = describe(*found.attestation, found.relayKeyPinned);
  return toAscii(object) + '\n';
}

std::string asText(const AttestedReport& found, std::string_view path,
                   const std::vector<std::string>& problems) {
  const Report& report = found.log;
  std::string text =
      fmt::format("{}: {}\n", conclude(found.verdict()).word, policy::escapeForTerminal(path));
  const auto add = [&](std::string_view line) {
    text += "  " + policy::escapeForTerminal(line) + '\n';
  };
  if (!report.fault && report.entries > 0) {
    add(fmt::format("session {}: signed and chained up to entry {}", report.session,
                    report.entries - 1));
  }
  if (problems.empty()) add(fmt::format("it ended ({}), and every key is pinned", *report.outcome));
  if (problems.empty() && found.attestation) {
    const Attestation& attested = *found.attestation;
    add(fmt::format("attested for job {:.64} at {:.64} by the relay with the key {}",
                    attested.jobId, attested.timestamp, encodeKey(attested.relayKey)));
    add(fmt::format("both agree: {} served ({} of files, {}), {} refused",
                    policy::formatCount(attested.tally.commandsRun, "call"),
                    policy::formatCount(attested.tally.filesRead, "read"),
                    policy::formatCount(attested.tally.filesWritten, "change"),
                    attested.tally.operationsBlocked));
  }
  for (const std::string& problem : problems) add(problem);
  return text;
}

}  // namespace

ExitStatus verify(const Options& options) {
  initCrypto();
  std::vector<PublicKey> keys;
  keys.reserve(options.keys.size());
  for (const std::string& key : options.keys) keys.push_back(loadKey(key));

  const std::string attestation = options.attestation ? readAttestation(*options.attestation) : "";

  Session session;
  const std::optional<std::string> named = logMeant(options);
  if (!named || !options.session.empty()) session = ipc::chooseSession(options.session);
  const std::string path = named ? *named : (session->folder / ipc::kLogFile).native();
  LineReader log = LineReader::open(path);
  if (!session) session = sessionAround(path);
  if (!session) session = sessionNamedIn(log);
  const Evidence evidence = gatherEvidence(keys, session);
  const RelayPins pins = relayPins(keys, session);

  Progress progress(log);
  std::optional<ipc::ThreadTeam> team;
  policy::confine(policy::logReaderProfile(), [&] { team.emplace(threadsToVerify()); });
  const AttestedReport found = options.attestation
                                   ? verifyAttestedLog(log, evidence, attestation, pins, *team)
                                   : AttestedReport{.log = verifyLog(log, evidence, {}, *team)};
  progress.erase();
  const auto problems = listProblems(found, options, session && session->live);
  print(options.json ? asJson(found, problems) : asText(found, path, problems));
  return conclude(found.verdict()).status;
}

}  // namespace auditor
