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

constexpr std::string_view kPasswordWords[] = {"password", "passwd", "passphrase", "pass", "pwd"};
constexpr std::string_view kSecretEndings[] = {
    "secret",    "token",     "credential", "credentials", "apikey",
    "accesskey", "secretkey", "privatekey", "authkey",     "authorization",
};
/// Most keys are a map's. These words before "key" make it a secret.
constexpr std::string_view kKeyKinds[] = {
    "access",  "account", "admin",    "aes",    "api",     "app",          "application",
    "auth",    "client",  "consumer", "crypto", "deploy",  "enc",          "encryption",
    "hmac",    "jwt",     "license",  "master", "priv",    "private",      "server",
    "service", "session", "shared",   "sign",   "signing", "subscription", "webhook",
};
/// Anywhere in a name, these say that the value is no secret.
constexpr std::string_view kPublicWords[] = {
    "cache",      "continuation", "example", "idempotency", "next",   "page",
    "pagination", "pub",          "public",  "publishable", "sample",
};
/// At the end of a name, these say that the value only describes a secret.
constexpr std::string_view kAttributes[] = {
    "address", "algorithm", "alphabet", "arn",         "chars",  "charset", "checksum", "digest",
    "dir",     "endpoint",  "file",     "fingerprint", "format", "hash",    "id",       "ids",
    "name",    "path",      "pattern",  "prefix",      "re",     "regex",   "regexp",   "sha",
    "sid",     "type",      "uri",      "url",         "uuid",   "version",
};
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

Kind kindOf(std::string_view name) {
  const std::vector<std::string> words = wordsOf(name);
  if (words.empty() || isAmong(words.back(), kAttributes)) return Kind::None;
  const bool variable = !kLower.anyIn(name);
  Kind kind = Kind::None;
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    if (isAmong(word, kPublicWords)) return Kind::None;
    if (isAmong(word, kPasswordWords) || word.ends_with("password")) {
      kind = Kind::Password;
    } else if (std::ranges::any_of(kSecretEndings, [&](auto end) { return word.ends_with(end); }) ||
               (word == "key" && i > 0 && (variable || isAmong(words[i - 1], kKeyKinds))) ||
               (word == "auth" && i + 1 == words.size())) {
      kind = std::max(kind, Kind::Key);
    }
  }
  return kind;
}

bool skip(std::string_view& rest, std::string_view prefix) {
  if (!rest.starts_with(prefix)) return false;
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

// Moves from the end of a name to the start of its value.
Opening skipToValue(std::string_view& rest) {
  const bool closed = skip(rest, kAfterName) > 0;
  if (!closed && skip(rest, ">")) return Opening::Bare;  // <password>...
  const bool spaced = skip(rest, kBlank) > 0;

  std::string_view typed = rest;  // key: &str = ..., and key" value=...
  if (skip(typed, ":") || spaced) {
    skip(typed, kType);
    if (typed.starts_with('=')) rest = typed;
  }
  const bool assigns = skip(rest, "=>") || skip(rest, ":=") || skip(rest, "?=") ||
                       skip(rest, "=") || skip(rest, ":");
  // define("KEY", "..."), env.KEY || "...", key <- "..." and #define KEY "..."
  if (!assigns && !(closed && skip(rest, ",")) && !skip(rest, "||") && !skip(rest, "??") &&
      !skip(rest, "<-") && (closed || !spaced)) {
    return Opening::None;
  }
  // A formatter may move a long string to the next line.
  std::string_view wrapped = rest;
  if (assigns) skip(wrapped, kWrap);
  skip(rest, kBlank);
  if (skipOpeningQuote(assigns ? wrapped : rest)) {
    if (assigns) rest = wrapped;
    return Opening::Quoted;
  }
  return assigns ? Opening::Bare : Opening::None;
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

bool looksRandom(std::string_view value, Kind kind) {
  if (value.size() < (kind == Kind::Password ? kShortestPassword : kShortestKey)) return false;
  if (!kLetter.anyIn(value) || value.find("://") != std::string_view::npos) return false;
  if (value.find('\\') != std::string_view::npos) return false;
  const bool digits = kDigit.anyIn(value);
  if (!digits && !(kLower.anyIn(value) && kUpper.anyIn(value))) return false;
  return wordinessOf(value) < (digits ? 0.45 : 0.4) &&
         entropyOf(value) > (kind == Kind::Password ? 28 : 40) && !isTemplate(value) &&
         !isPlaceholder(value);
}

}  // namespace

// Cues are common in source, so the cheapest tests come first.
Reading readAssignment(std::string_view text, Span cue) {
  std::string_view rest = text.substr(cue.end);
  Span name{cue.begin, cue.end + skip(rest, kName, kLongestName)};
  const Opening opening = skipToValue(rest);
  if (opening == Opening::None) return {};
  for (const std::string_view scheme : kSchemes) skip(rest, scheme);
  const std::string_view value = opening == Opening::Quoted ? quotedValue(rest) : bareValue(rest);
  if (value.size() < kShortestPassword || wordinessOf(value) > 0.5) return {};

  while (name.begin > 0 && cue.begin - name.begin < kLongestName && kName(text[name.begin - 1])) {
    --name.begin;
  }
  const Kind kind = kindOf(name.in(text));
  if (kind == Kind::None || !looksRandom(value, kind)) return {};
  Span span = Span::of(value, text);
  if (value.size() == kJudged) span.end += kBare.span(text.substr(span.end));
  return {span, true};
}

}  // namespace policy::secret
