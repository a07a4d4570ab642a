#include "netbridge/bridge/sovguard/payloads.h"

#include <fmt/core.h>

#include <algorithm>

#include "ipc/bytes.h"
#include "netbridge/protocol/json_text.h"
#include "netbridge/protocol/message_buffer.h"
#include "policy/base64.h"
#include "policy/text.h"

namespace netbridge::sovguard {
namespace {

using Action = Opinion::Action;

constexpr size_t kMaxFlags = 8;
constexpr size_t kMaxFlagSize = 80;

std::optional<Action> actionIn(const json::value& answer) {
  const std::string_view action = textField(answer, "action");
  if (action == "allow") return Action::ALLOW;
  if (action == "warn") return Action::WARN;
  if (action == "block") return Action::BLOCK;
  const json::value& safe = field(answer, "safe");
  if (!safe.is_bool()) return std::nullopt;
  if (!safe.get_bool()) return Action::BLOCK;
  // An action that we do not know may be a stricter one.
  return field(answer, "action").is_null() ? std::optional(Action::ALLOW) : std::nullopt;
}

std::vector<std::string> flagsIn(const json::value& list, std::string_view key) {
  std::vector<std::string> flags;
  if (!list.is_array()) return flags;
  for (const json::value& item : list.get_array()) {
    const json::string* flag = item.if_string();
    if (flag == nullptr || flag->empty() || flag->find(key) != json::string::npos) continue;
    flags.emplace_back(policy::clipUtf8(*flag, kMaxFlagSize));
    if (flags.size() == kMaxFlags) break;
  }
  return flags;
}

void addNew(std::vector<std::string>& words, const std::vector<std::string>& more) {
  for (const std::string& word : more) {
    if (std::ranges::count(words, word) == 0) words.push_back(word);
  }
}

}  // namespace

void Opinion::writeTo(ipc::FromBridge::Opinion::Builder message) const {
  if (!unavailable.empty()) return message.setUnavailable(ipc::bytes(unavailable));
  auto verdict = message.initVerdict();
  verdict.setAction(action);
  verdict.setScore(score);
  ipc::fill(verdict.initFlags(ipc::count(flags)), flags);
  ipc::fill(verdict.initWarnings(ipc::count(warnings)), warnings);
  verdict.setUnscanned(ipc::bytes(unscanned));
}

void Opinion::add(const Opinion& other) {
  action = std::max(action, other.action);
  score = std::max(score, other.score);
  addNew(flags, other.flags);
  addNew(warnings, other.warnings);
  foundNoText = foundNoText && other.foundNoText;
  if (!other.unavailable.empty()) unscanned = other.unavailable;
}

std::optional<std::string> requestBody(const Question& question, std::string_view type) {
  if (policy::base64Size(question.content.size()) > kMaxBody) return std::nullopt;
  std::string body = fmt::format(
      R"({{"content":"{}","mimeType":"{}","context":{{"path":{},"executes_on_host":{}}}}})",
      policy::toBase64(question.content), type, quote(policy::toValidUtf8(question.path)),
      question.runsOnHost);
  if (body.size() > kMaxBody) return std::nullopt;
  return body;
}

std::optional<Opinion> parseVerdict(std::string_view body, std::string_view key) {
  MessageBuffer buffer(body.size());
  buffer.append(body);
  const Message answer = buffer.parse();
  const std::optional<Action> action = actionIn(answer.value);
  if (!action || !answer.fault.empty()) return std::nullopt;
  // A fault in the score or the flags must not undo a block.
  const json::value& score = field(answer.value, "score");
  return Opinion{.action = *action,
                 .score = score.is_number() ? std::clamp(score.to_number<double>(), 0.0, 1.0) : 0,
                 .flags = flagsIn(field(answer.value, "flags"), key),
                 .warnings = flagsIn(field(answer.value, "warnings"), key),
                 .foundNoText = field(answer.value, "extractedLength") == json::value(0)};
}

}  // namespace netbridge::sovguard
