#include "fsworker/git/refs.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace fsworker::git {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kSymbolic = "ref: ";

constexpr std::pair<const char*, const char*> kOperations[] = {
    {"rebase-merge", "rebase"},          {"rebase-apply", "rebase"}, {"MERGE_HEAD", "merge"},
    {"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"},  {"BISECT_LOG", "bisection"},
};

Words placesOfTips(const Words& more) {
  Words places = {"refs/heads/", "refs/tags/", "refs/remotes/"};
  places.insert(places.end(), more.begin(), more.end());
  return places;
}

}  // namespace

std::string Tips::lines(std::string_view before) const {
  std::set<std::string_view> ids = {head.id};
  for (const auto& [name, id] : refs) ids.insert(id);
  std::string text;
  for (const std::string_view id : ids) {
    if (!id.empty() && !isSymbolic(id)) text += fmt::format("{}{}\n", before, id);
  }
  return text;
}

Head readHead(const Git& git) {
  return {git.ask({"symbolic-ref", "-q", "HEAD"}).value_or(""),
          git.ask({"rev-parse", "-q", "--verify", "HEAD"}).value_or("")};
}

Tips readTips(const Git& git, const Words& more) {
  Words arguments = placesOfTips(more);
  arguments.insert(arguments.begin(),
                   {"for-each-ref", "--format=%(HEAD)\t%(objectname)\t%(refname)\t%(symref)"});
  const std::string output = git.run(arguments);
  Tips tips;
  for (const std::string_view line : split(output, '\n')) {
    const std::vector<std::string_view> fields = split(line, '\t');
    const std::string id(fields.at(1)), name(fields.at(2));
    tips.refs[name] = fields.size() > 3 ? fmt::format("{}{}", kSymbolic, fields[3]) : id;
    if (fields[0] == "*") tips.head = {name, id};
  }
  if (tips.head.id.empty()) tips.head = readHead(git);
  return tips;
}

bool hasTips(const Path& gitFolder, const Path& common, const Tips& tips, const Words& more) {
  const auto& [branch, id] = tips.head;
  const std::string head = branch.empty() ? id : fmt::format("{}{}", kSymbolic, branch);
  if (readText(gitFolder / "HEAD") != head + '\n') return false;
  const Words places = placesOfTips(more);
  std::set<std::string, std::less<>> seen;
  const auto agrees = [&](std::string_view name, const auto& readValue) {
    const auto holds = [&](const std::string& place) { return name.starts_with(place); };
    if (std::ranges::none_of(places, holds) || !seen.emplace(name).second) return true;
    const auto known = tips.refs.find(std::string(name));
    return known != tips.refs.end() && known->second + '\n' == readValue();
  };
  // The loose ones first: they win, and git packs one before it removes it.
  std::error_code failure;
  for (fs::recursive_directory_iterator it(common / "refs", failure), end; it != end;
       it.increment(failure)) {
    if (it->is_symlink(failure)) return false;
    const std::string name = it->path().lexically_relative(common);
    if (!it->is_directory(failure) && !agrees(name, [&] { return readText(*it); })) return false;
  }
  if (failure) return false;
  const std::string packed = readText(common / "packed-refs");
  const auto lineAgrees = [&](std::string_view line) {
    const size_t space = line.find(' ');
    return agrees(line.substr(space + 1),
                  [&] { return std::string(line.substr(0, space)) + '\n'; });
  };
  return std::ranges::all_of(split(packed, '\n'), lineAgrees) && seen.size() == tips.refs.size();
}

Tips tipsOf(const Offer& offer) {
  Tips tips{offer.head, offer.refs};
  std::erase_if(tips.refs, [](const auto& ref) { return ref.first.starts_with(kReplaceRefs); });
  return tips;
}

bool isId(std::string_view text) {
  return (text.size() == 40 || text.size() == 64) &&
         text.find_first_not_of("0123456789abcdef") == text.npos;
}

bool isSymbolic(std::string_view value) {
  return value.starts_with(kSymbolic);
}

std::string shortName(std::string_view ref) {
  for (const std::string_view start : {"refs/heads/", "refs/"}) {
    if (ref.starts_with(start)) return std::string(ref.substr(start.size()));
  }
  return "HEAD";
}

bool isAncestor(const Git& git, const std::string& older, const std::string& newer) {
  if (older.empty() || older == newer) return true;
  return !newer.empty() && git.ask({"merge-base", "--is-ancestor", older, newer});
}

std::string treeOf(const Git& git, const std::string& id) {
  return id.empty() ? git.line({"hash-object", "-t", "tree", "--stdin"}) : id;
}

std::string operationIn(const Path& gitFolder) {
  for (const auto& [mark, operation] : kOperations) {
    if (fs::exists(gitFolder / mark)) return operation;
  }
  return {};
}

void refuseCommits(std::string_view what) {
  throw std::runtime_error(fmt::format(
      "one of them {}; the files land uncommitted, and `jailbox discard` then starts git afresh",
      what));
}

}  // namespace fsworker::git
