#pragma once

// What the writer and the readers of a log agree on. jailbox-audit-log(5) describes the format.

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace auditor {

constexpr int kLogFormat = 1;
constexpr std::string_view kGenesis = "genesis";

constexpr std::string_view kStart = "session_start";
constexpr std::string_view kResume = "session_resume";
constexpr std::string_view kIntent = "write_intent";
constexpr std::string_view kEnd = "session_end";

/// Room for a start entry that fills a frame with globs, every byte of them escaped.
constexpr size_t kMaxLine = size_t{8} << 20;

using PublicKey = std::array<unsigned char, 32>;
using Signature = std::array<unsigned char, 64>;

template <size_t Size>
std::string_view asBytes(const std::array<unsigned char, Size>& array) {
  return {reinterpret_cast<const char*>(array.data()), Size};
}

/// Must precede any other use of libsodium, and confinement.
void initCrypto();

/// Adds `signature` as the last member of a compact JSON object.
std::string attachSignature(std::string object, const Signature& signature);

/// Whether `bytes` could be what a crash left of the line of entry `seq`.
bool isTornLine(std::string_view bytes, uint64_t seq);

/// Whether a line ends in a `signature` member that `key` made over the rest of it.
bool isSignedBy(std::string_view line, const PublicKey& key);

}  // namespace auditor
