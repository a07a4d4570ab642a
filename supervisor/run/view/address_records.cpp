#include "supervisor/run/view/address_records.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <ctime>
#include <sstream>

#include "supervisor/record/files.h"
#include "supervisor/record/state_folder.h"
#include "supervisor/run/view/user_folders.h"

namespace supervisor {
namespace {

// The last group of a UUID is this long.
constexpr size_t kShortestToken = 12;
constexpr size_t kNpmHead = size_t{32} << 10;
constexpr size_t kLargestRecord = size_t{512} << 20;

// As words of a path go, it is long, and has a digit or a capital within it.
bool hasRandomWord(std::string_view path) {
  size_t length = 0;
  bool isMixed = false;
  for (const unsigned char c : path) {
    isMixed = std::isalnum(c) != 0 && (isMixed || (length > 0 && std::islower(c) == 0));
    length = std::isalnum(c) != 0 ? length + 1 : 0;
    if (isMixed && length >= kShortestToken) return true;
  }
  return false;
}

// Beside the packages lie the registries' lists of their versions, which npm cannot find without
// its index. The addresses in one list are all alike.
bool npmContentHasToken(const Path& file) {
  constexpr std::string_view kMember = R"("tarball")";
  const ipc::Fd opened = openWithoutLinks(file, O_RDONLY | O_NONBLOCK);
  std::string head(kNpmHead, '\0');
  if (pread(opened.get(), head.data(), 2, 0) == 2 && head.starts_with("\x1f\x8b")) return false;
  head.resize(std::max<ssize_t>(pread(opened.get(), head.data(), head.size(), 0), 0));
  std::erase(head, '\\');
  const size_t member = head.find(kMember);
  const size_t start = member == head.npos ? member : head.find('"', member + kMember.size());
  const size_t end = start == head.npos ? start : head.find('"', start + 1);
  if (end == head.npos) return true;
  const std::string address = head.substr(start + 1, end - start - 1);
  return !address.starts_with("https://registry.npmjs.org/") && hasTokenInAddress(address);
}

// A key is a hash, a tab, and the address of a package that was not named by its version. Nothing
// marks its end in SQLite's pages.
bool pnpmIndexHasToken(std::string_view index) {
  for (const std::string_view lead : {"\thttp", "\tgit+http"}) {
    for (size_t at = 0; (at = index.find(lead, at)) != index.npos;) {
      const std::string_view rest = index.substr(++at);
      std::string_view address(rest.begin(), std::ranges::find_if(rest, [](unsigned char c) {
                                 return std::isgraph(c) == 0 || c == '#';
                               }));
      if (address.find(".tgz?") == address.npos) address = address.substr(0, address.find(".tgz"));
      if (!address.starts_with("https://codeload.github.com/") && hasTokenInAddress(address)) {
        return true;
      }
    }
  }
  return false;
}

bool recordHasToken(const Path& file, AddressRecords::Format format) {
  if (format == AddressRecords::NpmContent) return npmContentHasToken(file);
  std::optional<std::string> bytes = readPlainFile(file, kLargestRecord);
  if (!bytes) return true;
  if (format == AddressRecords::PnpmIndex) return pnpmIndexHasToken(*bytes);
  // In Java's properties, an address is escaped, and may be the key for a time.
  std::erase(*bytes, '\\');
  std::ranges::replace(*bytes, '=', ' ');
  return hasTokenInAddress(*bytes);
}

/// What an earlier start has found. It is stored as fields that each end in a NUL.
struct CacheSearch {
  static CacheSearch load(const Path& file, const std::string& subject) {
    std::istringstream fields(readPlainFile(file, kLargestRecord).value_or(""));
    std::string field;
    CacheSearch search{subject};
    if (!std::getline(fields, field, '\0') || field != subject) return search;
    (fields >> search.begun).ignore();
    while (std::getline(fields, field, '\0')) search.found.insert(field);
    return search;
  }

  void save(const Path& file) const {
    std::string text = fmt::format("{1}{0}{2}{0}", '\0', subject, begun);
    for (const Path& record : found) text.append(record.native()).push_back('\0');
    replaceFile(openWithoutLinks(file.parent_path(), O_PATH).get(), file.filename().native(),
                bytesOf(text));
  }

  bool covers(const Path& path) const {
    const std::optional<struct stat> status = statusOf(path);
    return status && status->st_ctim.tv_sec < begun;
  }

  /// Another release may know more tokens, and another folder may have taken the cache's place.
  std::string subject;
  time_t begun = 0;
  std::set<Path> found;
};

CacheSearch searchCache(const AddressRecords& records, const Path& cache) {
  const Path file = versionedFolder("cache-records") / keyOfProject(cache);
  const std::optional<struct stat> status = statusOf(cache);
  const ino_t inode = status ? status->st_ino : 0;
  CacheSearch last = CacheSearch::load(file, fmt::format("{} {}", JAILBOX_VERSION, inode));
  const bool hasHerald = *records.herald != '\0';
  if (hasHerald && last.covers(cache / records.herald)) return last;
  // The clock of the file system lags a little.
  CacheSearch next{last.subject, time(nullptr) - 1};
  bool hasNews = hasHerald;
  for (const Path& record : matchesBelow(cache, records.patterns)) {
    const bool isKnown = last.covers(record);
    hasNews |= !isKnown;
    if (isKnown ? last.found.contains(record) : recordHasToken(record, records.format)) {
      next.found.insert(record);
    }
  }
  if (hasNews) next.save(file);
  return next;
}

}  // namespace

bool hasTokenInAddress(std::string_view text) {
  for (size_t at = text.find("://"); at != text.npos; at = text.find("://")) {
    text.remove_prefix(at + 3);
    const std::string_view address = text.substr(0, text.find_first_of(" \t\r\n\"'<"));
    const size_t slash = std::min(address.find('/'), address.size());
    const bool hasUser = address.substr(0, slash).find('@') != address.npos;
    // A query, or a variable that may stand for anything.
    if (hasUser || address.find_first_of("?$") != address.npos) return true;
    if (hasRandomWord(address.substr(slash))) return true;
    text.remove_prefix(address.size());
  }
  return false;
}

std::set<Path> recordsWithTokens(const AddressRecords& records, const Path& cache) {
  if (*records.patterns == '\0') return {};
  std::set<Path> found = searchCache(records, cache).found;
  if (records.format != AddressRecords::PnpmIndex) return found;
  // SQLite's three files make sense only together.
  std::set<Path> whole;
  for (const Path& file : found) {
    for (const char* name : {"index.db", "index.db-wal", "index.db-shm"}) {
      whole.insert(file.parent_path() / name);
    }
    whole.insert(file);
  }
  return whole;
}

}  // namespace supervisor
