#include <fmt/core.h>
#include <utf8cpp/utf8.h>

#include <cmath>

#include "policy/letter_case.h"
#include "policy/lines.h"
#include "policy/risk/context.h"
#include "policy/risk/invisible.h"
#include "policy/risk/risk.h"
#include "policy/risk/rules.h"
#include "policy/risk/words.h"
#include "policy/text.h"

namespace policy {
namespace {

constexpr size_t kMaxReasons = 5;
constexpr size_t npos = std::string_view::npos;

struct Finding {
  const Kind* kind;
  double weight;
  size_t offset;
};

/// One reading of a file's bytes, with the gravest finding of each kind in its added lines.
class Scorer {
 public:
  Scorer(std::string_view path, bool executable, std::string_view text,
         std::span<const LineSpan> added)
      : text_(text), added_(added), context_(path, executable, text) {
    const std::string name = lowerCase(path.substr(path.rfind('/') + 1));
    isKeyFile_ = listsWord("authorized_keys authorized_keys2 administrators_authorized_keys", name);
  }

  Risk score() {
    matchRules(text_, [this](const Kind& kind, Command first, Command last) {
      const size_t offset = std::min(firstAdded(first), firstAdded(last));
      if (offset == npos) return;
      // A pair is no graver than its milder half: a download in a comment fetches nothing.
      note({&kind, std::min(weigh(kind, first), weigh(kind, last)), offset});
    });
    // In a binary file, some bytes spell invisible characters by chance.
    const bool binary = text_.find('\0') != npos && findInvalidUtf8(text_) != npos;
    for (const LineSpan& span : added_) {
      std::string_view rest = text_.substr(0, span.end).substr(std::min(span.start, text_.size()));
      while (!binary && !rest.empty()) {
        const std::string_view line = rest.substr(0, rest.find('\n'));
        examineLine(line);
        rest.remove_prefix(std::min(line.size() + 1, rest.size()));
      }
    }
    if (isKeyFile_ && binary) note({&kKeyFile, kKeyFile.weights[0], added_.front().start});
    return combine();
  }

 private:
  size_t offsetOf(std::string_view part) const { return part.data() - text_.data(); }

  size_t firstAdded(Command command) const {
    const size_t start = offsetOf(command);
    auto span = std::ranges::upper_bound(added_, start, {}, &LineSpan::end);
    while (span != added_.end() && span->start == span->end) ++span;
    const bool overlaps = span != added_.end() && span->start < start + command.size();
    return overlaps ? std::max(span->start, start) : npos;
  }

  double weigh(const Kind& kind, std::string_view line) const {
    return kind.weights.at(static_cast<size_t>(context_.ofLine(line)));
  }

  void examineLine(std::string_view line) {
    if (offsetOf(line) == 0) line = withoutBom(line);
    const auto found = [&](const Kind& kind) { note({&kind, weigh(kind, line), offsetOf(line)}); };
    if (isKeyFile_ && !trim(line).empty() && !trim(line).starts_with('#')) found(kKeyFile);
    if (std::ranges::all_of(line, isascii)) return;
    for (const Kind* kind : findInvisible(line)) found(*kind);
  }

  void note(const Finding& finding) {
    const auto known = std::ranges::find(findings_, finding.kind, &Finding::kind);
    if (known == findings_.end()) {
      findings_.push_back(finding);
    } else if (finding.weight > known->weight) {
      *known = finding;
    }
  }

  /// As if each weight were the chance that its finding alone is an attack.
  Risk combine() {
    std::ranges::stable_sort(findings_, std::greater(), &Finding::weight);
    Risk risk;
    double harmless = 1;
    for (const Finding& finding : findings_) {
      harmless *= 1 - finding.weight;
      if (risk.reasons.size() == kMaxReasons) continue;
      const size_t line = lineNumber(text_, finding.offset);
      risk.reasons.push_back(fmt::format("line {}: {}", line, finding.kind->reason));
    }
    risk.score = std::round((1 - harmless) * 100) / 100;
    return risk;
  }

  std::string_view text_;
  std::span<const LineSpan> added_;
  FileContext context_;
  bool isKeyFile_ = false;
  std::vector<Finding> findings_;
};

/// Half a pair of surrogates becomes U+FFFD.
void appendUtf16(std::string& out, std::string_view bytes, bool bigEndian) {
  const auto unit = [&](size_t at) -> char32_t {
    if (at + 2 > bytes.size()) return 0;
    return static_cast<uint8_t>(bytes[at + !bigEndian]) << 8 |
           static_cast<uint8_t>(bytes[at + bigEndian]);
  };
  for (size_t at = 0; at + 2 <= bytes.size(); at += 2) {
    char32_t character = unit(at);
    if ((character & 0xFC00) == 0xD800 && (unit(at + 2) & 0xFC00) == 0xDC00) {
      at += 2;
      character = 0x10000 + ((character & 0x3FF) << 10 | (unit(at) & 0x3FF));
    }
    utf8::append((character & ~0x7FFU) == 0xD800 ? U'\uFFFD' : character, out);
  }
}

Risk scoreUtf16(std::string_view path, bool executable, std::string_view content,
                std::span<const LineSpan> added) {
  const bool bigEndian = content.starts_with("\xFE\xFF");
  std::string text;
  size_t done = 0;
  const auto decodeUpTo = [&](size_t offset) {
    // Lines that were split at the byte 0x0A end in the middle of a little-endian unit.
    const size_t end = std::clamp(offset + offset % 2, done, content.size());
    appendUtf16(text, content.substr(done, end - done), bigEndian);
    done = end;
    return text.size();
  };
  std::vector<LineSpan> spans;
  for (const LineSpan& span : added)
    spans.push_back({decodeUpTo(span.start), decodeUpTo(span.end)});
  decodeUpTo(content.size());
  return Scorer(path, executable, text, spans).score();
}

}  // namespace

Risk scoreWrite(std::string_view path, bool executable, std::string_view content,
                std::span<const LineSpan> added) {
  if (added.empty()) return {};
  Risk asBytes = Scorer(path, executable, content, added).score();
  if (!content.starts_with("\xFF\xFE") && !content.starts_with("\xFE\xFF")) return asBytes;
  // A shell reads on past a false byte-order mark, so the graver of the two readings counts.
  Risk asUtf16 = scoreUtf16(path, executable, content, added);
  return asUtf16.score >= asBytes.score ? asUtf16 : asBytes;
}

}  // namespace policy
