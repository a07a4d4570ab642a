#include "fsworker/git/messages.h"

#include <fmt/core.h>

#include <algorithm>

#include "fsworker/veil/veil.h"
#include "policy/lines.h"
#include "policy/scan/secrets.h"

namespace fsworker::git {
namespace {

// All other headers are dropped. A signature would not hold, and a merged tag has its own message.
constexpr std::string_view kPlainHeaders[] = {"tree", "parent", "object",
                                              "type", "tag",    "encoding"};
constexpr std::string_view kPersons[] = {"author", "committer", "tagger"};

std::string twinOfHeader(std::string_view line, std::string_view key) {
  const std::string_view name = line.substr(0, line.find(' '));
  const bool isPerson = std::ranges::count(kPersons, name) > 0;
  if (!isPerson && std::ranges::count(kPlainHeaders, name) == 0) return {};
  if (policy::findSecrets(line, 1).empty()) return std::string(line);
  // "NAME <ADDRESS> TIME"
  size_t end = isPerson ? line.rfind('>') : line.npos;
  if (line.find_first_not_of("> +-0123456789\n", end) != line.npos) end = line.npos;
  std::string standIn = Veil::standInForAll(line.substr(0, end), key);
  standIn.pop_back();
  return end == line.npos ? fmt::format("{} {}\n", name, standIn)
                          : fmt::format("{} {} <{}", name, standIn, line.substr(end));
}

}  // namespace

std::string twinOfMessage(std::string_view object, std::string_view key) {
  std::string twin;
  for (std::string_view line; (line = policy::takeLine(object)).size() > 1;) {
    twin += twinOfHeader(line, key);
  }
  const Veil veil = Veil::over(object, Treatment::Source, key);
  if (veil.withholds) return twin + '\n' + Veil::standInForAll(object, key);
  return fmt::format("{}\n{}", twin, veil.replaces() ? veil.shown : object);
}

}  // namespace fsworker::git
