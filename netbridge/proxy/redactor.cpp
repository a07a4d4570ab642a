#include "netbridge/proxy/redactor.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <set>
#include <utility>

#include "policy/base64.h"
#include "policy/letter_case.h"

namespace netbridge::proxy {
namespace {

// As long as \\u002b.
constexpr size_t kLongestForm = 7;
constexpr std::pair<char, const char*> kNamedForms[] = {
    {'&', "&amp;"}, {'<', "&lt;"}, {'>', "&gt;"}, {'"', "&quot;"}, {'\'', "&apos;"}, {' ', "+"}};

bool isAlphanumeric(char byte) {
  return std::isalnum(static_cast<unsigned char>(byte)) != 0;
}

bool isOfToken(char byte) {
  return isAlphanumeric(byte) ||
         std::string_view("-._~+/=%:\\&#;").find(byte) != std::string_view::npos;
}

bool isPrintable(char byte) {
  return byte >= ' ' && byte <= '~';
}

/// The characters that depend on `text` alone, where `offset` other bytes precede it.
std::string insideBase64(const std::string& text, size_t offset) {
  const size_t first = (offset * 8 + 5) / 6;
  const size_t end = (offset + text.size()) * 8 / 6;
  return policy::toBase64(std::string(offset, '\0') + text).substr(first, end - first);
}

/// In lower case. A URL may lie in a URL, and JSON in JSON.
std::vector<std::string> listForms(char sign) {
  std::vector<std::string> forms;
  for (const char* lead : {"", R"(\)", R"(\\)", R"(\\\)"})
    forms.push_back(std::string(lead) + sign);
  for (const char* form : {"%{:02x}", "%25{:02x}", R"(\u{:04x})", R"(\\u{:04x})", R"(\x{:02x})",
                           "&#{};", "&#{:03};", "&#x{:02x};"}) {
    forms.push_back(fmt::format(fmt::runtime(form), int{sign}));
  }
  for (const auto& [named, form] : kNamedForms) {
    if (named == sign) forms.emplace_back(form);
  }
  return forms;
}

const std::vector<std::string>& formsOf(char sign) {
  static std::array<std::vector<std::string>, '~' + 1> known;
  std::vector<std::string>& forms = known.at(sign);
  if (forms.empty()) forms = listForms(sign);
  return forms;
}

/// The size of the longest spelling of `real` that `bytes` starts with, or 0. It follows all
/// readings at once, since a `%` or a `\` may be itself or begin an escape.
size_t sizeOfSpelling(std::string_view bytes, std::string_view real) {
  std::set<size_t> ends = {0};
  for (const char wanted : real) {
    for (const size_t end : std::exchange(ends, {})) {
      const std::string_view next = bytes.substr(end, kLongestForm);
      if (next.starts_with(wanted)) ends.insert(end + 1);
      if (isAlphanumeric(wanted)) continue;
      const std::string lower = policy::lowerCase(next);
      for (const std::string& form : formsOf(wanted)) {
        if (lower.starts_with(form)) ends.insert(end + form.size());
      }
    }
    if (ends.empty()) return 0;
  }
  return *ends.rbegin();
}

size_t findFrom(std::string_view bytes, size_t from, std::string_view wanted) {
  const void* found =
      memmem(bytes.data() + from, bytes.size() - from, wanted.data(), wanted.size());
  return found == nullptr ? bytes.npos : static_cast<const char*>(found) - bytes.data();
}

}  // namespace

Disguises::Swap::Match Disguises::Swap::find(std::string_view bytes, size_t from) const {
  const std::string_view anchor = std::string_view(real).substr(anchorStart, anchorSize);
  for (size_t start = from; start + real.size() <= bytes.size();) {
    const size_t found = findFrom(bytes, start + anchorStart, anchor);
    if (found == bytes.npos) break;
    start = std::max(start, found - std::min(found, anchorStart * kLongestForm));
    for (; start + anchorStart <= found; ++start) {
      const size_t size = sizeOfSpelling(bytes.substr(start), real);
      if (size > 0) return {start, start + size};
    }
  }
  return {bytes.npos, bytes.npos};
}

void Disguises::addKey(const std::string& key, const std::string& standIn) {
  add(key, standIn);
  for (const size_t offset : {0, 1, 2}) {
    add(insideBase64(key, offset), insideBase64(standIn, offset));
  }
}

void Disguises::add(std::string real, std::string shown) {
  if (std::ranges::count(swaps_, real, &Swap::real) > 0) return;
  areTokens_ = areTokens_ && std::ranges::all_of(real, isOfToken);
  const auto shorter =
      std::ranges::find_if(swaps_, [&](const Swap& it) { return it.real.size() < real.size(); });
  Swap& swap = *swaps_.insert(shorter, {std::move(real), std::move(shown)});
  for (size_t end = 1, run = 0; end <= swap.real.size(); ++end) {
    run = isAlphanumeric(swap.real[end - 1]) ? run + 1 : 0;
    if (run <= swap.anchorSize) continue;
    swap.anchorStart = end - run;
    swap.anchorSize = run;
  }
}

std::string Disguises::apply(std::string_view bytes) const {
  std::string out;
  apply(bytes, bytes.size(), out);
  return out;
}

size_t Disguises::apply(std::string_view bytes, size_t settled, std::string& out) const {
  if (settled == 0) return 0;
  std::vector<Swap::Match> next;
  next.reserve(swaps_.size());
  for (const Swap& swap : swaps_) next.push_back(swap.find(bytes, 0));
  size_t used = 0;
  while (!next.empty()) {
    const auto first = std::ranges::min_element(next, {}, &Swap::Match::start);
    if (first->start >= settled) break;
    const Swap& swap = swaps_[first - next.begin()];
    out.append(bytes.substr(used, first->start - used)).append(swap.shown);
    used = first->end;
    for (size_t i = 0; i < next.size(); ++i) {
      if (next[i].start < used) next[i] = swaps_[i].find(bytes, used);
    }
  }
  if (used >= settled) return used;
  out.append(bytes.substr(used, settled - used));
  return settled;
}

// This holds back whatever looks like part of some token, and does not compare it with the keys.
// Otherwise an agent that has a server repeat its guesses would learn a key byte by byte, from what
// is held back. An event ends with a newline, and so is never delayed.
size_t Disguises::settledPart(std::string_view bytes) const {
  if (swaps_.empty()) return bytes.size();
  const auto mayBelong = areTokens_ ? isOfToken : isPrintable;
  const size_t longest = swaps_.front().real.size() * kLongestForm;
  const size_t least = bytes.size() - std::min(bytes.size(), longest - 1);
  size_t settled = bytes.size();
  while (settled > least && mayBelong(bytes[settled - 1])) --settled;
  return settled;
}

std::string Redactor::add(std::string_view bytes) {
  std::string out;
  held_ += bytes;
  held_.erase(0, disguises_.apply(held_, disguises_.settledPart(held_), out));
  return out;
}

std::string Redactor::finish() {
  return disguises_.apply(std::exchange(held_, {}));
}

}  // namespace netbridge::proxy
