#include "fsworker/reader/query.h"

#include <re2/filtered_re2.h>
#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <numeric>

#include "fsworker/paths/lines.h"
#include "fsworker/paths/refusals.h"
#include "fsworker/reader/encoding.h"
#include "ipc/bytes.h"
#include "policy/budget.h"
#include "policy/text.h"

namespace fsworker {
namespace {

constexpr size_t kMaxQueryBytes = 4096;
constexpr int kMinLiteralBytes = 2;
constexpr size_t kMaxLiteralBytes = 64;
constexpr size_t kMaxLiterals = 256;
constexpr size_t kMaxStepsPerLine = size_t{1} << 28;
constexpr size_t kBlockBytes = 2048;

// Lower-case strings of which every match contains one, or none if there is no such set. RE2 names
// all that play a part; the shortest are dropped while a match cannot do with the dropped alone.
std::vector<std::string> requiredLiterals(re2::FilteredRE2& filter) {
  std::vector<std::string> atoms;
  filter.Compile(&atoms);
  std::vector<int> dropped;
  const auto droppedSuffice = [&] {
    std::vector<int> possible;
    filter.AllPotentials(dropped, &possible);
    return !possible.empty();
  };
  if (atoms.size() > kMaxLiterals || droppedSuffice()) return {};

  // libhs folds only ASCII letters, so other literals are of no use, and the first to go.
  const auto worth = [&](int i) { return isAscii(atoms[i]) ? atoms[i].size() : 0; };
  std::vector<int> order(atoms.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, worth);
  std::vector<std::string> required;
  for (const int atom : order) {
    dropped.push_back(atom);
    if (!droppedSuffice()) continue;
    dropped.pop_back();
    if (worth(atom) == 0) return {};
    required.push_back(atoms[atom]);
  }
  return required;
}

// RE2 lowers the Kelvin sign to k and the long s to s. A line that has either is always tried.
void addLookalikes(std::vector<std::string>& literals) {
  const std::string all = std::accumulate(literals.begin(), literals.end(), std::string());
  if (all.find('k') != kNowhere) literals.emplace_back("\u212A");
  if (all.find('s') != kNowhere) literals.emplace_back("\u017F");
}

// Null where libhs declines, as it does on a processor that is too old for it.
std::shared_ptr<hs_database_t> compileLiterals(const std::vector<std::string>& literals,
                                               unsigned flag) {
  if (literals.empty() || hs_valid_platform() != HS_SUCCESS) return nullptr;
  std::vector<const char*> starts;
  std::vector<size_t> sizes;
  for (const std::string& literal : literals) {
    starts.push_back(literal.data());
    sizes.push_back(std::min(literal.size(), kMaxLiteralBytes));
  }
  const std::vector<unsigned> flags(literals.size(), flag);
  hs_database_t* database = nullptr;
  hs_compile_error_t* error = nullptr;
  if (hs_compile_lit_multi(starts.data(), flags.data(), nullptr, sizes.data(), ipc::count(literals),
                           HS_MODE_BLOCK, nullptr, &database, &error) != HS_SUCCESS) {
    hs_free_compile_error(error);
    return nullptr;
  }
  return {database, hs_free_database};
}

void checkQuery(std::string_view query) {
  if (query.empty() || query.size() > kMaxQueryBytes ||
      policy::findInvalidUtf8(query) != kNowhere) {
    refuse(Reason::BadRequest, "The query must be 1 to {} bytes of UTF-8", kMaxQueryBytes);
  }
  if (query.find('\n') != kNowhere) {
    refuse(Reason::BadRequest,
           "The query has a line break, but lines are searched one at a time. Search for one "
           "of them, with context");
  }
}

// As it is, and with its accents composed and decomposed: text that came from macOS has the last.
std::vector<std::string> spellingsOf(const std::string& text) {
  std::vector<std::string> spellings = {text};
  if (isAscii(text)) return spellings;
  for (const utf8proc_option_t form : {UTF8PROC_COMPOSE, UTF8PROC_DECOMPOSE}) {
    utf8proc_uint8_t* mapped = nullptr;
    const utf8proc_ssize_t size = utf8proc_map(
        reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &mapped, form);
    const std::unique_ptr<void, decltype(&free)> owner(mapped, free);
    if (size < 0) throw std::bad_alloc();
    std::string spelling(mapped, mapped + size);
    if (std::ranges::count(spellings, spelling) == 0) spellings.push_back(std::move(spelling));
  }
  return spellings;
}

std::string regexForAny(const std::vector<std::string>& texts) {
  std::string regex;
  for (const std::string& text : texts) regex += (regex.empty() ? "" : "|") + RE2::QuoteMeta(text);
  return regex;
}

// These can match in a line by itself, yet not in the same line among others.
bool mayAnchorToWholeText(const std::string& regex) {
  static const RE2 anchors(R"(\\[Az]|\(\?[a-zA-Z]*-)");
  return RE2::PartialMatch(regex, anchors);
}

}  // namespace

Query::Query(ipc::Action::Search::Reader request) : literal_(!request.getIsRegex()) {
  const std::string query = ipc::copy(request.getQuery());
  checkQuery(query);
  isAscii_ = isAscii(query);
  const std::vector<std::string> spellings = spellingsOf(query);
  regex_ = literal_ ? regexForAny(spellings) : query;
  options_.set_log_errors(false);
  options_.set_max_mem(32 * policy::kMiB);
  options_.set_never_capture(true);
  options_.set_never_nl(true);
  options_.set_case_sensitive(!request.getIgnoreCase());
  if (literal_ && !request.getIgnoreCase()) {
    literals_ = compileLiterals(spellings, 0);
    return;
  }
  re2::FilteredRE2 filter(kMinLiteralBytes);
  int id = 0;
  if (filter.Add(regex_, options_, &id) != RE2::NoError) {
    refuse(Reason::BadRequest,
           "Bad regex: {}. The syntax is RE2's, with no lookaround or backreferences",
           RE2(regex_, options_).error());
  }
  std::vector<std::string> literals = requiredLiterals(filter);
  addLookalikes(literals);
  literals_ = compileLiterals(literals, HS_FLAG_CASELESS);
}

Matcher::Matcher(const Query& query)
    : query_(query),
      regex_("(?m)" + query.regex_, query.options_),
      maxBytes_(query.literal_ ? SIZE_MAX : kMaxStepsPerLine / std::max(regex_.ProgramSize(), 1)),
      blocksTell_(!query.literals_ && !mayAnchorToWholeText(query.regex_)) {
  if (!regex_.ok()) refuse(Reason::BadRequest, "Bad regex: {}", regex_.error());
  if (!query.literals_) return;
  hs_scratch_t* scratch = nullptr;
  if (hs_alloc_scratch(query.literals_.get(), &scratch) != HS_SUCCESS) throw std::bad_alloc();
  scratch_.reset(scratch);
}

void Matcher::forEachCandidate(std::string_view text, const std::function<bool(size_t)>& visit) {
  return scratch_ ? scanLiterals(text, visit) : scanBlocks(text, visit);
}

// Each scan ends at its first hit, so that no exception has to pass through libhs, and the rest of
// that line is not scanned.
void Matcher::scanLiterals(std::string_view text, const std::function<bool(size_t)>& visit) {
  const auto stop = [](unsigned, unsigned long long, unsigned long long end, unsigned, void* out) {
    *static_cast<size_t*>(out) = end;
    return 1;
  };
  for (size_t at = 0; at < text.size();) {
    size_t end = 0;
    const hs_error_t outcome = hs_scan(query_.literals_.get(), &text[at],
                                       ipc::count(text.substr(at)), 0, scratch_.get(), stop, &end);
    if (outcome == HS_SUCCESS) return;
    if (outcome != HS_SCAN_TERMINATED) throw std::runtime_error("the search engine failed");
    const size_t hit = at + end - 1;
    if (!visit(lineStart(text, hit))) return;
    at = lineEnd(text, hit);
  }
}

// One call on some fifty lines is far quicker than fifty calls. A block with a carriage return
// proves nothing, because `$` does not match before one.
void Matcher::scanBlocks(std::string_view text, const std::function<bool(size_t)>& visit) const {
  for (size_t at = 0; at < text.size();) {
    const size_t end = lineEnd(text, std::min(at + kBlockBytes, text.size()));
    const std::string_view block = text.substr(at, end - at);
    const bool tells = blocksTell_ && canAfford(block) && block.find('\r') == kNowhere;
    // The first line is visited in any case, which gives the caller a chance to stop.
    if (!visit(at)) return;
    if (!tells || RE2::PartialMatch({block.data(), block.size()}, regex_) || mayHaveMissed(block)) {
      while ((at = lineEnd(text, at)) < end) {
        if (!visit(at)) return;
      }
    }
    at = end;
  }
}

bool Matcher::mayHaveMissed(std::string_view line) const {
  return !query_.literal_ && policy::findInvalidUtf8(line) != kNowhere;
}

std::optional<size_t> Matcher::find(std::string_view line) const {
  re2::StringPiece match;
  const re2::StringPiece text(line.data(), line.size());
  if (!regex_.Match(text, 0, text.size(), RE2::UNANCHORED, &match, 1)) return std::nullopt;
  return match.data() - line.data();
}

}  // namespace fsworker
