// The password in scheme://user:password@host. People choose these, so they need not be random.

#include "policy/scan/ascii.h"
#include "policy/scan/randomness.h"
#include "policy/scan/readers.h"

namespace policy::secret {
namespace {

constexpr ByteSet kAuthority = kVisible.without("/\"'`<>\\");
constexpr ByteSet kHost = kAlnum.with(".-_");

// What manuals and tests build their passwords from. Longer words come first.
constexpr std::string_view kStockWords[] = {
    "password", "passwd", "pass", "pwd", "secret", "token", "user", "test", "admin", "123",
};
constexpr std::string_view kSampleHosts[] = {"example", "localhost", "127.0.0.1", "hostname"};

// Percent-escapes add digits that were never chosen.
std::string withoutEscapes(std::string_view password) {
  std::string plain;
  for (size_t i = 0; i < password.size(); i += password[i] == '%' ? 3 : 1) plain += password[i];
  return plain;
}

size_t sizeWithoutStockWords(std::string_view password) {
  const std::string lower = toLower(password);
  size_t size = 0;
  for (std::string_view rest = lower; !rest.empty();) {
    const auto* word =
        std::ranges::find_if(kStockWords, [&](auto w) { return rest.starts_with(w); });
    const bool stock = word != std::end(kStockWords);
    if (!stock && kAlnum(rest.front())) ++size;
    rest.remove_prefix(stock ? word->size() : 1);
  }
  return size;
}

bool looksChosen(std::string_view written, std::string_view host) {
  if (isTemplate(written) || isPlaceholder(written)) return false;
  const std::string password = withoutEscapes(written);
  if (sizeWithoutStockWords(password) < 5 || entropyOf(password) < 16) return false;
  const bool random = entropyOf(password) > 26 && wordinessOf(password) < 0.45;
  if (random) return true;
  const bool sampleHost = host.find('.') == std::string_view::npos && host.starts_with("host");
  return kDigit.anyIn(password) && kLetter.anyIn(password) && !sampleHost &&
         (password.size() >= 12 || !containsAny(toLower(host), kSampleHosts));
}

}  // namespace

Reading readUrlPassword(std::string_view text, Span cue) {
  const std::string_view authority = text.substr(cue.end, kAuthority.span(text.substr(cue.end)));
  const size_t colon = authority.find(':');
  const size_t at = authority.rfind('@');
  if (at == std::string_view::npos || colon > at) return {};
  // "host:80,user:password@other" lists two hosts.
  if (authority.substr(colon + 1 + kDigit.span(authority.substr(colon + 1))).starts_with(',') &&
      authority.find(':', colon + 1) < at) {
    return {};
  }
  const std::string_view password = authority.substr(colon + 1, at - colon - 1);
  const std::string_view host = authority.substr(at + 1, kHost.span(authority.substr(at + 1)));
  return {Span::of(password, text), looksChosen(password, host)};
}

}  // namespace policy::secret
