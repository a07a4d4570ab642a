// An agent has written these bytes, so no parser gets them. Only strings and braces are told apart.
#include "supervisor/run/agent/account.h"

#include <fnmatch.h>

#include <algorithm>
#include <set>

#include "ipc/digest.h"

namespace supervisor {
namespace {

constexpr size_t kMaxMemberPath = 1024;

// From just after its opening quote. Escapes stay as they are.
std::string_view takeJsonString(std::string_view& json) {
  size_t end = 0;
  while (end < json.size() && json[end] != '"') end += json[end] == '\\' ? 2 : 1;
  const std::string_view text = json.substr(0, end);
  json.remove_prefix(std::min(end + 1, json.size()));
  return text;
}

bool tellsAccount(const std::string& path, const Values& globs) {
  // An escape could spell any name.
  return path.find('\\') != path.npos || std::ranges::any_of(globs, [&](const std::string& glob) {
           return fnmatch(glob.c_str(), path.c_str(), FNM_PATHNAME) == 0;
         });
}

}  // namespace

std::string accountOf(std::string_view login, const Preset& preset) {
  const Values& globs = preset.accountMembers;
  if (globs.empty() || login.empty()) return "";
  const auto whole = [login] { return ipc::sha256Hex(login); };
  if (globs.front() == "*") return whole();
  std::set<std::string> members;
  std::string path;
  while (!login.empty()) {
    const char next = login.front();
    login.remove_prefix(1);
    if (next == '{') path += '/';
    if (next == '}') path.resize(path.empty() ? 0 : path.rfind('/'));
    if (next != '"' || path.empty()) continue;
    std::string text(takeJsonString(login));
    const size_t after = login.find_first_not_of(" \t\r\n");
    if (after != login.npos && login[after] == ':') {
      std::ranges::replace(text, '/', '|');
      path.replace(path.rfind('/') + 1, path.npos, text);
    } else if (tellsAccount(path, globs)) {
      members.insert(ipc::sha256Hex(text.insert(0, path + '"')));
    }
    if (path.size() > kMaxMemberPath) return whole();
  }
  std::string all;
  for (const std::string& member : members) all += member;
  return all.empty() ? "" : ipc::sha256Hex(all);
}

}  // namespace supervisor
