#include "policy/scan/secrets.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <string>
#include <tuple>

#include "policy/scan/ascii.h"
#include "policy/scan/readers.h"
#include "policy/scan/rules.h"

namespace policy {
namespace {

using secret::kRules;
using secret::Span;

struct Finding {
  Span value;
  size_t rule;
  uint32_t line = 0;
};

secret::Reading readAt(std::string_view text, Span cue, size_t rule) {
  switch (kRules[rule].reader) {
    case secret::Reader::PrivateKey:
      return secret::readPrivateKey(text, cue);
    case secret::Reader::UrlPassword:
      return secret::readUrlPassword(text, cue);
    case secret::Reader::DsnPassword:
      return secret::readDsnPassword(text, cue);
    case secret::Reader::CurlPassword:
      return secret::readCurlPassword(text, cue);
    case secret::Reader::Assignment:
      return secret::readAssignment(text, cue);
    case secret::Reader::WrappedToken:
      return secret::readWrappedToken(text, cue, rule);
    case secret::Reader::Token:
      break;
  }
  return secret::readToken(text, cue, rule);
}

// Of two that overlap, the rule that stands earlier in the table is the more specific.
void sortAndSeparate(std::vector<Finding>& findings) {
  std::ranges::sort(findings, {},
                    [](const Finding& f) { return std::pair(f.value.begin, f.rule); });
  size_t kept = 0;
  for (const Finding& next : findings) {
    if (kept == 0 || findings[kept - 1].value.end <= next.value.begin) {
      findings[kept++] = next;
      continue;
    }
    Finding& last = findings[kept - 1];
    last.rule = std::min(last.rule, next.rule);
    last.value.end = std::max(last.value.end, next.value.end);
  }
  findings.resize(kept);
}

std::vector<Finding> readCues(std::string_view text) {
  std::vector<Finding> findings;
  std::array<size_t, std::size(kRules)> readUpTo{};
  secret::findCues(text, [&](size_t rule, Span cue) {
    if (cue.end <= readUpTo[rule]) return;
    const secret::Reading reading = readAt(text, cue, rule);
    readUpTo[rule] = reading.value.end;
    if (reading.secret) findings.push_back({reading.value, rule});
  });
  return findings;
}

// No reader takes a control character for a part of a value.
std::string withoutStandIns(std::string_view text) {
  std::string rest(text);
  for (size_t at = 0; (at = text.find(kStandInPrefix, at)) != std::string_view::npos;) {
    const size_t name = at + kStandInPrefix.size();
    const size_t size = kStandInPrefix.size() + secret::kAlnum.span(text.substr(name));
    rest.replace(at, size, size, '\1');
    at = name;
  }
  return rest;
}

std::vector<Finding> findInText(std::string_view text) {
  std::vector<Finding> findings = readCues(text);
  if (!findings.empty() && text.find(kStandInPrefix) != std::string_view::npos) {
    findings = readCues(withoutStandIns(text));
  }
  sortAndSeparate(findings);

  const char* counted = text.data();
  uint32_t line = 1;
  for (Finding& finding : findings) {
    const char* start = text.data() + finding.value.begin;
    finding.line = line += static_cast<uint32_t>(std::count(counted, start, '\n'));
    counted = start;
  }
  return findings;
}

/// A way to read bytes as UTF-16 or UTF-32: in units whose lowest byte stands at `low`.
template <typename Unit>
struct WideText {
  static constexpr size_t kWidth = sizeof(Unit);

  // Only ASCII keeps its meaning.
  char at(size_t unit) const {
    Unit value = 0;
    std::memcpy(&value, bytes.data() + unit * kWidth, kWidth);
    const size_t place = std::endian::native == std::endian::little ? low : kWidth - 1 - low;
    const bool isNarrow = (value & ~(Unit{0xff} << 8 * place)) == 0;
    return static_cast<char>(bytes[unit * kWidth + low] | (isNarrow ? 0 : 0x80));
  }

  // Every secret is, with its cue, more than 8 units long, so it covers an aligned group of 4.
  bool spellsAscii() const {
    const auto isGraphic = [this](size_t unit) { return static_cast<int8_t>(at(unit)) > ' '; };
    for (size_t i = 0; i + 4 <= bytes.size() / kWidth; i += 4) {
      if (isGraphic(i) && isGraphic(i + 1) && isGraphic(i + 2) && isGraphic(i + 3)) return true;
    }
    return false;
  }

  std::string narrowed() const {
    std::string text(bytes.size() / kWidth, '\0');
    for (size_t unit = 0; unit < text.size(); ++unit) text[unit] = at(unit);
    return text;
  }

  std::string_view bytes;
  size_t low;
};

// Trying each place for the low byte needs no guess at the byte order, and also finds wide strings
// in binary files and wide lines appended to narrow ones.
template <typename Unit>
void findInWideText(std::string_view bytes, std::vector<Finding>& findings) {
  constexpr size_t kWidth = sizeof(Unit);
  for (size_t low = 0; low < kWidth; ++low) {
    const WideText<Unit> text{bytes, low};
    if (!text.spellsAscii()) continue;
    for (const Finding& it : findInText(text.narrowed())) {
      findings.push_back({{kWidth * it.value.begin, kWidth * it.value.end}, it.rule, it.line});
    }
  }
}

}  // namespace

std::vector<Secret> findSecrets(std::string_view bytes, size_t atMost) {
  std::vector<Finding> findings = findInText(bytes);
  // ASCII in wide text always brings NULs.
  if (bytes.find('\0') != std::string_view::npos) {
    findInWideText<uint16_t>(bytes, findings);
    findInWideText<uint32_t>(bytes, findings);
    sortAndSeparate(findings);
  }

  findings.resize(std::min(findings.size(), atMost));
  std::vector<Secret> secrets;
  secrets.reserve(findings.size());
  for (const auto& [value, rule, line] : findings) {
    secrets.push_back({kRules[rule].name, line, value.begin, value.end - value.begin});
  }
  return secrets;
}

}  // namespace policy
