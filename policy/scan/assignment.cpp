// A random value that is given a name such as "password", in any common language or format.

#include <vector>

#include "policy/scan/ascii.h"
#include "policy/scan/randomness.h"
#include "policy/scan/readers.h"

namespace policy::secret {
namespace {

constexpr size_t kLongestName = 48;
constexpr size_t kLongestGap = 64;
constexpr size_t kShortestPassword = 10;
constexpr size_t kShortestKey = 16;
constexpr size_t kShortestHexKey = 20;
/// A longer value is judged by this much of it.
constexpr size_t kJudged = 128;

constexpr ByteSet kName = kAlnum.with("_-");
constexpr ByteSet kBlank(" \t");
constexpr ByteSet kSpace = kBlank.with("\r\n");
constexpr ByteSet kWrap = kSpace.with("(");
constexpr ByteSet kQuote("\"'`");
constexpr ByteSet kAfterName = kQuote.with("\\[]");
constexpr ByteSet kType = kAlnum.with("&'[]<>?_ ");
constexpr ByteSet kQuoted = kVisible.without("\"'`");
constexpr ByteSet kEncoded = kAlnum.with("+/_-.~");
constexpr ByteSet kBare = kQuoted.without("\\");

// clang-format off
constexpr std::string_view kPasswordWords[] = {
    "password", "passwd", "passphrase", "pass", "pwd",
};
constexpr std::string_view kSecretEndings[] = {
    "secret", "token", "credential", "credentials", "apikey", "accesskey", "secretkey",
    "privatekey", "authkey", "authorization",
};
/// Most keys are a map's. These words before "key" make it a secret.
constexpr std::string_view kKeyKinds[] = {
    "access", "account", "admin", "aes", "api", "app", "application", "auth", "client", "consumer",
    "crypto", "deploy", "enc", "encryption", "hmac", "jwt", "license", "master", "priv", "private",
    "server", "service", "session", "shared", "sign", "signing", "subscription", "webhook",
};
constexpr std::string_view kLookupKinds[] = {
    "cache", "gpg", "hash", "host", "partition", "pgp", "primary", "site", "sort",
};
/// Most other tokens only keep a place in a list, or keep a request from being repeated.
constexpr std::string_view kIdleTokenKinds[] = {
    "action", "backward", "change", "client", "continuation", "creation", "export", "forward",
    "grant", "idempotency", "lock", "next", "page", "pagination", "request", "sequence", "sync",
    "task", "term", "update", "version",
};
/// Anywhere in a name, these say that the value is no secret.
constexpr std::string_view kPublicWords[] = {
    "example", "idempotency", "pub", "public", "publishable", "sample",
};
/// At the end of a name, these say that the value only describes a secret.
constexpr std::string_view kAttributes[] = {
    "address", "algorithm", "alphabet", "arn", "at", "chars", "charset", "checksum", "date",
    "digest", "dir", "endpoint", "file", "fingerprint", "format", "hash", "id", "identifier", "ids",
    "name", "path", "pattern", "prefix", "re", "regex", "regexp", "sha", "sid", "time", "type",
    "uri", "url", "uuid", "version",
};
// clang-format on
constexpr std::string_view kSchemes[] = {"Bearer ", "Basic ", "Token ", "token ", "Bot "};

enum class Kind { None, Key, Password };

// "AWSSecretKey2" gives aws, secret, key.
std::vector<std::string> wordsOf(std::string_view name) {
  std::vector<std::string> words;
  for (size_t i = 0; i < name.size(); ++i) {
    if (!kLetter(name[i])) continue;
    const bool beforeLower = i + 1 < name.size() && kLower(name[i + 1]);
    if (i == 0 || !kLetter(name[i - 1]) ||
        (kUpper(name[i]) && (kLower(name[i - 1]) || beforeLower))) {
      words.emplace_back();
    }
    words.back() += toLower(name[i]);
  }
  return words;
}

// Each word gets the one before it, which may qualify it. `shouted` is for names in capitals, which
// are settings far more often than fields.
Kind kindOf(std::string_view before, std::string_view word, bool shouted) {
  if (isAmong(word, kPasswordWords) || word.ends_with("password")) return Kind::Password;
  if (word == "key") {
    const bool secret = isAmong(before, kKeyKinds) ||
                        (shouted && !before.empty() && !isAmong(before, kLookupKinds));
    return secret ? Kind::Key : Kind::None;
  }
  if (word == "token" && !shouted && isAmong(before, kIdleTokenKinds)) return Kind::None;
  const auto endsWord = [&](std::string_view ending) { return word.ends_with(ending); };
  return std::ranges::any_of(kSecretEndings, endsWord) ? Kind::Key : Kind::None;
}

Kind kindOf(std::string_view name) {
  const std::vector<std::string> words = wordsOf(name);
  if (words.empty() || isAmong(words.back(), kAttributes)) return Kind::None;
  Kind kind = words.back() == "auth" ? Kind::Key : Kind::None;
  std::string_view before;
  for (const std::string& word : words) {
    if (isAmong(word, kPublicWords)) return Kind::None;
    kind = std::max(kind, kindOf(before, word, !kLower.anyIn(name)));
    before = word;
  }
  return kind;
}

bool skip(std::string_view& rest, std::string_view prefix) {
  // The first byte nearly always decides, and saves a call.
  if (!rest.starts_with(prefix.front()) || !rest.starts_with(prefix)) return false;
  rest.remove_prefix(prefix.size());
  return true;
}

size_t skip(std::string_view& rest, const ByteSet& set, size_t most = kLongestGap) {
  const size_t size = set.span(rest.substr(0, most));
  rest.remove_prefix(size);
  return size;
}

// With a prefix such as Python's b or C#'s @, or escaped inside another string.
bool skipOpeningQuote(std::string_view& rest) {
  static constexpr ByteSet kPrefix("bruL@\\");
  std::string_view after = rest;
  skip(after, kPrefix, 2);
  if (skip(after, kQuote, 3) == 0) return false;
  rest = after;
  return true;
}

enum class Opening { None, Quoted, Bare };

// Past a type, as in `key: &str =`, or the next attribute's name, as in `key" value=`.
void skipToEqualsSign(std::string_view& rest) {
  std::string_view after = rest;
  if (!skip(after, ":") && !skip(after, " ")) return;
  skip(after, kType);
  if (after.starts_with('=')) rest = after;
}

// Moves from the end of a name to the start of its value.
Opening skipToValue(std::string_view& rest, std::string_view before, std::string_view name) {
  const bool closed = skip(rest, kAfterName) > 0;
  if (!closed && skip(rest, ">")) return Opening::Bare;  // <password>...
  skipToEqualsSign(rest);
  const bool spaced = skip(rest, kBlank) > 0;

  const bool colon = rest.starts_with(':') && !rest.starts_with(":=");
  if (skip(rest, "=>") || skip(rest, ":=") || skip(rest, "?=") || skip(rest, "=") ||
      skip(rest, ":")) {
    // A formatter may move a long string to the next line.
    std::string_view wrapped = rest;
    skip(wrapped, kWrap);
    if (skipOpeningQuote(wrapped)) {
      rest = wrapped;
      return Opening::Quoted;
    }
    // With no space, a colon only separates the parts of one name.
    return skip(rest, kBlank) > 0 || !colon ? Opening::Bare : Opening::None;
  }

  // define("KEY", "..."), env.KEY || "...", key <- "..." and #define KEY "..."
  const bool argument = closed && (before.ends_with("(\"") || before.ends_with("('"));
  const bool joined = (argument && skip(rest, ",")) || skip(rest, "||") || skip(rest, "??") ||
                      skip(rest, "<-") || (spaced && !closed && !kLower.anyIn(name));
  if (!joined) return Opening::None;
  skip(rest, kBlank);
  return skipOpeningQuote(rest) ? Opening::Quoted : Opening::None;
}

// Empty if what stands here is a sentence.
std::string_view quotedValue(std::string_view rest) {
  std::string_view value = rest.substr(0, kQuoted.span(rest.substr(0, kJudged)));
  if (value.size() == kJudged) return value;
  const std::string_view after = rest.substr(value.size());
  if (!after.empty() && !kQuote(after.front())) return {};
  if (value.ends_with('\\')) value.remove_suffix(1);
  return value;
}

// Empty if what stands here is code.
std::string_view bareValue(std::string_view rest) {
  static constexpr ByteSet kEndsValue = kSpace.with({"\"'`&;,<\\)}\0", 11});
  static constexpr ByteSet kPadding("=");
  static constexpr ByteSet kCode("()[]{}<>,;|");
  rest = rest.substr(0, kJudged);
  size_t size = kEncoded.span(rest);
  size += kPadding.span(rest.substr(size, 2));
  if (size >= kShortestKey && (size == rest.size() || kEndsValue(rest[size]))) {
    return rest.substr(0, size);
  }
  const std::string_view word = rest.substr(0, kBare.span(rest));
  return kCode.anyIn(word) || word.size() == kJudged ? std::string_view() : word;
}

// Without a digit, a value is more likely a name.
double mostWordiness(std::string_view value) {
  return kDigit.anyIn(value) ? 0.48 : 0.42;
}

// Addresses of all kinds, and escaped text.
bool isReference(std::string_view value) {
  static constexpr std::string_view kMarks[] = {"://", "\\", "arn:", "AWS4-"};
  return containsAny(value, kMarks);
}

// What is judged of `module.Type` or `a.host.name` is its longest part.
std::string_view coreOf(std::string_view value) {
  static constexpr ByteSet kDottedName = kAlnum.with("._:");
  if (!kLower(value.front()) || kDottedName.span(value) < value.size()) return value;
  std::string_view longest;
  while (!value.empty()) {
    const std::string_view part = value.substr(0, value.find('.'));
    if (part.size() > longest.size()) longest = part;
    value.remove_prefix(std::min(part.size() + 1, value.size()));
  }
  return longest;
}

bool looksRandom(std::string_view value, Kind kind) {
  static constexpr ByteSet kHex = kDigit.with("abcdef");
  const bool password = kind == Kind::Password;
  // A shorter run of hex digits is nearly always an abbreviated hash.
  const size_t shortestKey = kHex.span(value) == value.size() ? kShortestHexKey : kShortestKey;
  if (value.size() < (password ? kShortestPassword : shortestKey)) return false;
  // A time such as 2024-01-31T12:00:00Z has two letters.
  if (std::ranges::count_if(value, std::cref(kLetter)) <= 2) return false;
  const bool mixed = kDigit.anyIn(value) || (kLower.anyIn(value) && kUpper.anyIn(value));
  return mixed && entropyOf(withoutWords(coreOf(value))) > (password ? 26 : 40) &&
         !isReference(value) && !isTemplate(value) && !isPlaceholder(value);
}

// The token in a status badge's address is published on purpose.
bool isInBadge(std::string_view before) {
  return (before.ends_with('?') || before.ends_with('&')) &&
         before.find(".svg?") != std::string_view::npos;
}

Span nameAround(std::string_view text, Span cue) {
  Span name{cue.begin, cue.end + kName.span(text.substr(cue.end, kLongestName))};
  const size_t limit = cue.begin - std::min(cue.begin, kLongestName);
  while (name.begin > limit && kName(text[name.begin - 1])) --name.begin;
  return name;
}

}  // namespace

// Cues are common in source, so the cheapest tests come first.
Reading readAssignment(std::string_view text, Span cue) {
  const Span name = nameAround(text, cue);
  const std::string_view before =
      Span{name.begin - std::min(name.begin, kLongestGap), name.begin}.in(text);
  std::string_view rest = text.substr(name.end);
  const Opening opening = skipToValue(rest, before, name.in(text));
  if (opening == Opening::None) return {};
  for (const std::string_view scheme : kSchemes) skip(rest, scheme);
  const std::string_view value = opening == Opening::Quoted ? quotedValue(rest) : bareValue(rest);
  if (value.size() < kShortestPassword || wordinessOf(value) > mostWordiness(value)) return {};

  const Kind kind = kindOf(name.in(text));
  if (kind == Kind::None || !looksRandom(value, kind) || isInBadge(before)) return {};
  Span span = Span::of(value, text);
  if (value.size() == kJudged) span.end += kBare.span(text.substr(span.end));
  return {span, true};
}

}  // namespace policy::secret
