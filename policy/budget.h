#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "policy/refusal.h"

namespace policy {

constexpr uint64_t kMiB = uint64_t{1} << 20;

/// The worker holds a file's old bytes, new bytes and diff at once, within its memory limit.
constexpr uint64_t kFileSizeCeiling = 32 * kMiB;

/// 0 means no limit, but for the file size, which always has one.
struct Limits {
  uint64_t reads = 0;
  uint64_t writes = 0;
  std::chrono::seconds duration{0};
  uint64_t fileSize = 10 * kMiB;
  uint64_t writtenBytes = 500 * kMiB;
};

constexpr Limits kLocalLimits;
constexpr Limits kRemoteLimits{.reads = 500, .writes = 100, .duration = std::chrono::hours(4)};

/// Reads and writes are the calls that were served; all others are blocked.
struct Counts {
  uint64_t reads = 0;
  uint64_t writes = 0;
  uint64_t blocked = 0;
  uint64_t writtenBytes = 0;
};

std::optional<Refusal> checkReadBudget(const Limits& limits, const Counts& counts);
std::optional<Refusal> checkWriteBudget(const Limits& limits, const Counts& counts, uint64_t bytes);
std::optional<Refusal> checkFileSize(std::string_view path, uint64_t size, uint64_t limit);

/// The buyer is warned at this share of a limit.
constexpr uint64_t warningPoint(uint64_t limit) {
  return limit - limit / 5;
}

/// A line for each limit whose warning point lies between the two counts.
std::vector<std::string> limitWarnings(const Limits& limits, const Counts& before,
                                       const Counts& after);

}  // namespace policy
