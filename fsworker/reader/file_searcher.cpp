#include "fsworker/reader/file_searcher.h"

#include <algorithm>
#include <cerrno>
#include <new>

#include "fsworker/paths/lines.h"
#include "fsworker/paths/refusals.h"
#include "fsworker/reader/encoding.h"
#include "fsworker/reader/hard_links.h"
#include "fsworker/reader/listing.h"
#include "fsworker/reader/notes.h"
#include "fsworker/reader/withholding.h"
#include "policy/budget.h"
#include "policy/text.h"
#include "policy/units.h"

namespace fsworker {
namespace {

constexpr uint64_t kWorthProbing = uint64_t{256} << 10;

bool startsBinary(const Fetched& file) {
  return looksBinary(policy::clipUtf8(file.bytes, Want::kHeadBytes - 1));
}

/// Adds matching lines in order, each with the context that is not there already.
class Excerpts {
 public:
  Excerpts(std::string_view text, size_t context, Findings& findings)
      : text_(text), context_(context), findings_(findings) {}

  void addMatch(size_t start, size_t column) {
    addTrailingContext(start);
    const size_t from = std::max(at_, skipLinesBack(text_, start, context_));
    number_ += countNewlines(text_.substr(at_, from - at_));
    for (at_ = from; at_ < start;) addLine(true);
    addLine(false, column);
    ++findings_.matches;
    owed_ = context_;
  }

  void addTrailingContext(size_t end) {
    for (; owed_ > 0 && at_ < end; --owed_) addLine(true);
  }

 private:
  void addLine(bool isContext, size_t column = 0) {
    const std::string_view line = lineAt(text_, at_);
    findings_.lines.push_back(
        {static_cast<uint32_t>(number_), excerpt(withoutLineEnd(line), column), isContext});
    findings_.bytes += findings_.weigh(findings_.lines.back());
    at_ += line.size();
    ++number_;
  }

  const std::string_view text_;
  const size_t context_;
  Findings& findings_;
  /// The first line that has not been added or passed over.
  size_t at_ = 0;
  size_t number_ = 1;
  size_t owed_ = 0;
};

}  // namespace

bool SearchLimits::exceededBy(size_t matchCount, size_t bytes) const {
  return matchCount > matches || bytes > kMaxListBytes;
}

uint64_t FileSearcher::firstLimit() const {
  return std::min(kWorthProbing, limits_.fileSize);
}

Findings FileSearcher::search(const policy::RelativePath& path, Fetched file) {
  if (file.partial && file.size <= limits_.fileSize && !startsBinary(file)) {
    file = source_.fetchOne({ipc::Part::BYTES, limits_.fileSize}, path);
  }
  if (file.error == ENOMEM) throw std::bad_alloc();
  Findings findings{.path = std::string(path.text())};
  if (startsBinary(file)) {
    findings.omission = Omission::Binary;
  } else if (file.error != 0) {
    findings.skipped = kUnreadable;
  } else if (file.partial) {
    findings.skipped = policy::checkFileSize("it", file.size, limits_.fileSize)
                           .value_or(changedMeanwhile("it"))
                           .message;
  } else if (file.hasOtherNames && checkHardLinks(workspace_, path)) {
    findings.skipped =
        "it is a hard link to a file that is hidden or outside; the buyer's --allow lifts that";
  } else {
    searchWhole(path, file, findings);
    if (!matcher_.isAscii() && !findings.omission && findings.secret.empty() &&
        policy::findInvalidUtf8(file.bytes) != kNowhere) {
      findings.omission = Omission::NotUtf8;
    }
  }
  return findings;
}

void FileSearcher::searchWhole(const policy::RelativePath& path, const Fetched& file,
                               Findings& findings) {
  // The scan comes first. Else a note, or the time taken, would tell that the regex had matched.
  const bool isKnownClean = CleanFiles::has(file.version);
  if (isKnownClean) {
    searchText(withoutBom(file.bytes), findings);
    // Most files have no match, and are spared a second pass.
    if (findings.matches == 0) return;
  }
  Veil veil = veilOver(workspace_, path, file.bytes);
  if (!veil.cause.empty()) findings = {.path = std::move(findings.path)};
  if (veil.withholds) {
    findings.skipped =
        "it is withheld, as it holds what looks like a secret; the buyer's --allow lifts that";
    findings.secret = std::move(veil.cause);
    return;
  }
  if (!veil.replaces() && !isKnownClean && !workspace_.access.allows(path))
    CleanFiles::add(file.version);
  const std::string_view text = withoutBom(veil.replaces() ? veil.shown : file.bytes);
  if (findings.matches == 0) searchText(text, findings);
  if (findings.matches > 0 && looksBinary(text)) {
    findings = {.path = std::move(findings.path), .omission = Omission::Binary};
  }
}

void FileSearcher::searchText(std::string_view text, Findings& findings) {
  Excerpts excerpts(text, limits_.context, findings);
  matcher_.forEachCandidate(text, [&](size_t start) {
    const std::string_view line = withoutLineEnd(text.substr(start, lineEnd(text, start) - start));
    if (!matcher_.canAfford(line)) {
      findings.skipped = "some of its lines are too long for so large a regex; use a simpler one";
    } else if (const auto column = matcher_.find(line)) {
      excerpts.addMatch(start, *column);
    } else if (!findings.omission && matcher_.mayHaveMissed(line)) {
      findings.omission = Omission::NotUtf8;
    }
    return !limits_.exceededBy(findings.matches, findings.bytes) && !deadline_.passed();
  });
  // After a stop, the lines that follow could be matches.
  if (!deadline_.cutShort()) excerpts.addTrailingContext(text.size());
}

}  // namespace fsworker
