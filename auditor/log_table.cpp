#include "auditor/log_table.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "auditor/log_format.h"
#include "policy/text.h"
#include "policy/units.h"

namespace auditor {
namespace {

// The path comes last: however long it is, it cannot move another column or pose as one.
constexpr std::string_view kRow = "{:>5}  {:<8}  {:<14}  {:>9}  {:<8}  {}";

// Twice as many as land together.
constexpr size_t kMaxOpenIntents = 128;

std::string line(std::string_view text) {
  return policy::escapeForTerminal(text.substr(0, text.find_last_not_of(' ') + 1)) + '\n';
}

std::string listOf(const Json& object, const char* name, std::string_view separator = ", ") {
  std::vector<std::string> items;
  for (const Json& item : member(object, name)) {
    items.push_back(item.is_string() ? item.get<std::string>() : toAscii(item));
  }
  return fmt::to_string(fmt::join(items, separator));
}

std::string withReason(const std::string& text, const std::string& reason) {
  return reason.empty() ? text : fmt::format("{} ({})", text, reason);
}

std::string describeLimits(const Json& limits) {
  std::vector<std::string> parts;
  const auto add = [&](const char* name, std::string_view unit, auto spell) {
    const uint64_t limit = numberOf(limits, name);
    if (limit != 0) parts.push_back(spell(limit) + std::string(unit));
  };
  const auto time = [](uint64_t seconds) {
    return policy::formatDuration(std::chrono::seconds(std::min<uint64_t>(seconds, INT64_MAX)));
  };
  add("reads", "", [](uint64_t count) { return policy::formatCount(count, "read"); });
  add("writes", "", [](uint64_t count) { return policy::formatCount(count, "write"); });
  add("durationSeconds", "", time);
  add("fileSizeBytes", " a file", policy::formatSize);
  add("writtenBytes", " written in all", policy::formatSize);
  return fmt::to_string(fmt::join(parts, ", "));
}

std::string header(const Json& start) {
  const bool writable = member(member(start, "permissions"), "write") == true;
  const std::pair<std::string_view, std::string> facts[] = {
      {"Session", withReason(textOf(start, "session"), textOf(start, "transport"))},
      {"Undoes", textOf(start, "undoes")},
      {"Applies", textOf(start, "applies")},
      {"Stage", textOf(start, "stage")},
      {"Program", withReason(textOf(start, "program"), textOf(start, "workspace"))},
      {"Image", withReason(textOf(start, "image"), textOf(start, "imageDigest"))},
      {"Machine", textOf(start, "accelerator")},
      {"Access", withReason(writable ? "read and write" : "read only", textOf(start, "mode"))},
      {"Shares", listOf(start, "shares", "; ")},
      {"Network", listOf(start, "network", "; ")},
      {"Channels", listOf(start, "channels", "; ")},
      {"Scope", listOf(start, "scope")},
      {"Exclude", listOf(start, "exclude")},
      {"Allow", listOf(start, "allow")},
      {"Limits", describeLimits(member(start, "limits"))},
      {"Walls", listOf(start, "walls")},
      {"Key", textOf(start, "publicKey")},
  };
  std::string text;
  for (const auto& [label, value] : facts) {
    if (!value.empty()) text += line(fmt::format("{:<9}{}", label, value));
  }
  return text + '\n' +
         line(fmt::format(kRow, "SEQ", "TIME", "OPERATION", "SIZE", "OUTCOME", "PATH"));
}

std::string summary(const Json& end) {
  const Json& counts = member(end, "counts");
  return '\n' + line(fmt::format("Session {}. Reads: {}, writes: {} ({}), blocked: {}.",
                                 withReason(textOf(end, "outcome"), textOf(end, "reason")),
                                 numberOf(counts, "reads"), numberOf(counts, "writes"),
                                 policy::formatSize(numberOf(counts, "writtenBytes")),
                                 numberOf(counts, "blocked")));
}

std::string_view outcome(const Json& entry, std::string_view operation) {
  if (operation == kIntent) return "unknown";
  if (!entry.contains("blocked")) return "";
  if (member(entry, "blocked") != false) return "blocked";
  if (member(entry, "approved") == true) return "approved";
  return "ok";
}

std::string describeEgress(const Json& entry) {
  const std::string host = textOf(entry, "host");
  const std::string address = textOf(entry, "address");
  std::string place = host.empty() ? address : host;
  if (entry.contains("port")) {
    if (place.find(':') != place.npos) place = "[" + place + "]";
    place += fmt::format(":{}", numberOf(entry, "port"));
  }
  std::string text = place.empty() ? "others" : textOf(entry, "protocol") + ' ' + place;
  if (!host.empty() && !address.empty()) text += " at " + address;
  if (const uint64_t count = numberOf(entry, "count"); count > 1) {
    text += fmt::format(", {} times", count);
  }
  return withReason(text, textOf(entry, "blockReason"));
}

std::string describeRequest(const Json& entry) {
  std::string text = textOf(entry, "host");
  if (const uint64_t port = numberOf(entry, "port"); port != 443) text += fmt::format(":{}", port);
  if (entry.contains("method")) text = textOf(entry, "method") + ' ' + text + textOf(entry, "path");
  text +=
      entry.contains("status") ? fmt::format(" -> {}", numberOf(entry, "status")) : " -> no answer";
  if (entry.contains("credential")) text += ", for the credential " + textOf(entry, "credential");
  return withReason(text, textOf(entry, "blockReason"));
}

std::string describeExec(const Json& entry) {
  return withReason(fmt::format("#{} {}", numberOf(entry, "number"), textOf(entry, "program")),
                    entry.contains("exitStatus")
                        ? fmt::format("exit status {}", numberOf(entry, "exitStatus"))
                        : "");
}

std::string describeBranch(const Json& entry) {
  const auto commit = [&](const char* name) {
    return entry.contains(name) ? textOf(entry, name).substr(0, 8) : "none";
  };
  return withReason(fmt::format("{} {} -> {}", textOf(entry, "ref"), commit("from"), commit("to")),
                    textOf(entry, "repository"));
}

std::string subject(const Json& entry, std::string_view operation) {
  const std::string from = textOf(entry, "from");
  if (operation == "state" && entry.contains("limits")) {
    return "limits extended to " + describeLimits(member(entry, "limits"));
  }
  if (operation == "state") {
    return withReason(from + " -> " + textOf(entry, "to"), textOf(entry, "reason"));
  }
  if (operation == "pre_scan") {
    return fmt::format("files: {}, hidden: {}", numberOf(entry, "files"),
                       numberOf(entry, "hidden"));
  }
  if (operation == "egress") return describeEgress(entry);
  if (operation == "request") return describeRequest(entry);
  if (operation == "allow") return withReason(textOf(entry, "host"), textOf(entry, "detail"));
  if (operation == "publish") return fmt::format("port {}", numberOf(entry, "port"));
  if (operation == "exec" || operation == "exec_end") return describeExec(entry);
  if (operation == "branch") return describeBranch(entry);
  if (operation == kEnd && entry.contains("exitStatus")) {
    return fmt::format("exit status {}", numberOf(entry, "exitStatus"));
  }
  if (operation == kResume) return "new key " + textOf(entry, "publicKey");
  std::string text = textOf(entry, entry.contains("path") ? "path" : "tool");
  if (!from.empty()) text = from + " -> " + text;
  const std::string kind = textOf(entry, "kind");
  text = withReason(withReason(text, kind == "write" ? "" : kind), textOf(entry, "blockReason"));
  if (entry.contains("runsOnHost")) text = withReason(text, "runs on the host");
  return withReason(withReason(text, textOf(entry, "detail")), listOf(entry, "reasons"));
}

bool areOneChange(const Json& intent, const Json& call) {
  return std::ranges::all_of(std::array{"path", "from", "kind"}, [&](const char* name) {
    return textOf(intent, name) == textOf(call, name);
  });
}

}  // namespace

std::string LogTable::render(const Json& entry) {
  const std::string operation = textOf(entry, "operation");
  if (operation == kIntent) {
    const std::string rows = intents_.size() == kMaxOpenIntents ? finish() : "";
    intents_.push_back(entry);
    return rows;
  }
  if (operation == "write") {
    const auto isIts = [&](const Json& intent) { return areOneChange(intent, entry); };
    const auto intent = std::ranges::find_if(intents_, isIts);
    if (intent != intents_.end()) intents_.erase(intent);
  }
  const std::string rows = operation == kEnd ? finish() : "";
  return rows + rowOf(entry);
}

std::string LogTable::finish() {
  std::string rows;
  for (const Json& intent : std::exchange(intents_, {})) rows += rowOf(intent);
  return rows;
}

std::string LogTable::rowOf(const Json& entry) {
  const std::string operation = textOf(entry, "operation");
  std::string stamp = textOf(entry, "timestamp");
  stamp.resize(std::size("2026-12-01T09:12:45") - 1, ' ');
  const std::string date = stamp.substr(0, 10);
  const std::string size =
      entry.contains("sizeBytes") ? policy::formatSize(numberOf(entry, "sizeBytes")) : "";

  std::string text = operation == kStart ? header(entry) : "";
  if (std::exchange(date_, date) != date) text += line(fmt::format("{:7}{} UTC", "", date));
  text +=
      line(fmt::format(kRow, numberOf(entry, "seq"), policy::escapeForTerminal(stamp.substr(11)),
                       policy::escapeForTerminal(operation), size, outcome(entry, operation),
                       subject(entry, operation)));
  return operation == kEnd ? text + summary(entry) : text;
}

}  // namespace auditor
