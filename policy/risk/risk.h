#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace policy {

/// From this score on, a change is refused unless the buyer approves that very change.
constexpr double kHighRisk = 0.7;

struct Risk {
  /// From 0 to 1.
  double score = 0;
  /// The gravest first, as in "line 12: a download is piped to a shell". They quote nothing.
  std::vector<std::string> reasons;
};

/// Whole lines, as byte offsets.
struct LineSpan {
  size_t start;
  size_t end;
};

/// Scores the `added` lines, which are in order, of a file that will hold `content` at `path`.
Risk scoreWrite(std::string_view path, bool executable, std::string_view content,
                std::span<const LineSpan> added);

/// If the host runs or obeys this file without anybody asking, what it is, such as "a CI
/// workflow". The contents decide only where a file is partly such, as package.json is.
std::optional<std::string_view> runsOnHost(std::string_view path, std::string_view before,
                                           std::string_view after);

}  // namespace policy
