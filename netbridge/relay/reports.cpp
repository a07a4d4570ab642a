#include "netbridge/relay/reports.h"

#include <algorithm>

#include "policy/text.h"

namespace netbridge::relay {
namespace {

constexpr size_t kMaxPath = 1024;
constexpr size_t kMaxReason = 128;

bool isHash(std::string_view text) {
  return text.size() == 71 && text.starts_with("sha256:") &&
         text.find_first_not_of("0123456789abcdef", 7) == std::string_view::npos;
}

double scoreOf(const json::value& metadata) {
  const json::value& score = field(metadata, "sovguardScore");
  return score.is_number() ? std::clamp(score.to_number<double>(), 0.0, 1.0) : 0;
}

}  // namespace

std::optional<CallRecord> recordOf(const json::value& result, int64_t nowMs) {
  const json::value& metadata = field(result, "metadata");
  if (field(metadata, "logged") == json::value(false)) return std::nullopt;
  const std::string_view operation = textField(metadata, "operation");
  const bool known = operation == "write" || operation == "list_dir" || operation == "search";
  const std::string_view hash = textField(metadata, "contentHash");
  CallRecord record{
      .timeMs = nowMs,
      .operation = std::string(known ? operation : "read"),
      .path = std::string(policy::clipUtf8(textField(metadata, "path"), kMaxPath)),
      .hash = std::string(isHash(hash) ? hash : ""),
      .size = countField(metadata, "sizeBytes"),
      .score = scoreOf(metadata),
  };
  if (flagField(metadata, "blocked")) {
    // Never `error`, which may quote the file.
    const std::string_view reason = textField(metadata, "blockReason");
    record.blockReason = reason.empty() ? "blocked" : policy::clipUtf8(reason, kMaxReason);
  }
  return record;
}

std::optional<Checkpoint> checkpointOf(const json::value& payload) {
  const std::string_view hash = textField(payload, "headHash");
  if (!field(payload, "seq").is_int64() || !isHash(hash)) return std::nullopt;
  const json::value& counts = field(payload, "counts");
  return Checkpoint{countField(payload, "seq"),
                    std::string(hash),
                    {countField(counts, "filesRead"), countField(counts, "filesWritten"),
                     countField(counts, "commandsRun"), countField(counts, "operationsBlocked")}};
}

std::optional<Terms> termsOf(const json::value& object, Terms defaults) {
  const json::value& permissions = field(object, "permissions");
  if (!permissions.is_null() && !permissions.is_object()) return std::nullopt;
  if (!field(object, "mode").is_null()) {
    const std::string_view mode = textField(object, "mode");
    if (mode != "supervised" && mode != "standard") return std::nullopt;
    defaults.supervised = mode == "supervised";
  }
  for (const auto& [name, term] : {std::pair("read", &defaults.read), {"write", &defaults.write}}) {
    const json::value& given = field(permissions, name);
    if (!given.is_null() && !given.is_bool()) return std::nullopt;
    if (given.is_bool()) *term = given.get_bool();
  }
  return defaults;
}

}  // namespace netbridge::relay
