#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "auditor/commands.h"
#include "auditor/entry_json.h"
#include "auditor/output.h"
#include "auditor/public_key.h"
#include "auditor/verifier.h"
#include "ipc/session_record.h"
#include "policy/confine/profiles.h"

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

Evidence gatherEvidence(std::vector<PublicKey> given, const Session& session) {
  Evidence evidence{.pinned = std::move(given)};
  if (!session) return evidence;
  const ipc::SessionRecord& record = session->record;
  evidence.session = record.id;
  evidence.checkpoints = {{record.count, record.headHash}};
  for (const std::string& text : record.publicKeys) {
    const std::optional<PublicKey> key = decodeKey(text);
    if (!key) throw std::runtime_error("a key is damaged in the record of session " + record.id);
    evidence.sessionKeys.push_back(*key);
  }
  // Whoever gives --key asks whether that key signed, not whether some key on record did.
  if (evidence.pinned.empty()) evidence.pinned = evidence.sessionKeys;
  return evidence;
}

std::vector<std::string> listProblems(const Report& report, const Options& options, bool live) {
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
  if (report.unpinnedKey) {
    problems.push_back(fmt::format(
        "the key {} is not pinned: {}", toBase64(asBytes(*report.unpinnedKey)),
        options.keys.empty() ? "anyone could have made it; get the session's key from a source "
                               "that you trust, and give it with --key"
                             : "it is not among those given with --key"));
  }
  return problems;
}

std::string asJson(const Report& report, const std::vector<std::string>& problems) {
  Json object = {
      {"verdict", conclude(report.verdict()).word},
      {"session", report.session},
      {"entries", report.entries},
      {"headHash", report.headHash},
      {"ended", report.outcome.has_value()},
      {"torn", report.torn},
      {"problems", problems},
  };
  if (report.outcome) object["outcome"] = *report.outcome;
  if (report.fault) object["firstBadEntry"] = report.fault->entry;
  if (report.unpinnedKey) object["unpinnedKey"] = toBase64(asBytes(*report.unpinnedKey));
  return toAscii(object) + '\n';
}

std::string asText(const Report& report, std::string_view path,
                   const std::vector<std::string>& problems) {
  std::string text =
      fmt::format("{}: {}\n", conclude(report.verdict()).word, policy::escapeForTerminal(path));
  const auto add = [&](std::string_view line) {
    text += "  " + policy::escapeForTerminal(line) + '\n';
  };
  if (!report.fault && report.entries > 0) {
    add(fmt::format("session {}: signed and chained up to entry {}", report.session,
                    report.entries - 1));
  }
  if (problems.empty()) add(fmt::format("it ended ({}), and every key is pinned", *report.outcome));
  for (const std::string& problem : problems) add(problem);
  return text;
}

}  // namespace

ExitStatus verify(const Options& options) {
  initCrypto();
  std::vector<PublicKey> keys;
  for (const std::string& key : options.keys) keys.push_back(loadKey(key));

  Session session;
  if (!options.log || !options.session.empty()) session = ipc::chooseSession(options.session);
  const std::string path = options.log ? *options.log : (session->folder / ipc::kLogFile).native();
  LineReader log = LineReader::open(path);
  if (!session) session = sessionAround(path);
  if (!session) session = sessionNamedIn(log);
  const Evidence evidence = gatherEvidence(std::move(keys), session);

  policy::confine(policy::logReaderProfile());
  const Report report = verifyLog(log, evidence);
  const auto problems = listProblems(report, options, session && session->live);
  print(options.json ? asJson(report, problems) : asText(report, path, problems));
  return conclude(report.verdict()).status;
}

}  // namespace auditor
