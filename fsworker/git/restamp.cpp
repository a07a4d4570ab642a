#include "fsworker/git/restamp.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <cstring>
#include <functional>

#include "ipc/digest.h"

namespace fsworker::git {
namespace {

// How an entry begins in gitformat-index(5). Each number is big-endian, and cut to 32 bits.
struct StatData {
  static StatData of(const struct stat& it, uint32_t mode) {
    const auto cut = [](auto number) { return htonl(static_cast<uint32_t>(number)); };
    return {{cut(it.st_ctim.tv_sec), cut(it.st_ctim.tv_nsec)},
            {cut(it.st_mtim.tv_sec), cut(it.st_mtim.tv_nsec)},
            cut(it.st_dev),
            cut(it.st_ino),
            mode,
            cut(it.st_uid),
            cut(it.st_gid),
            cut(it.st_size)};
  }

  std::array<uint32_t, 2> changed;
  std::array<uint32_t, 2> modified;
  uint32_t device, inode, mode, user, group, size;
};

using Amend = std::function<void(const std::string& path, StatData& known, const StatData& now)>;

uint32_t numberAt(const std::string& index, size_t at) {
  uint32_t number = 0;
  index.copy(reinterpret_cast<char*>(&number), sizeof number, at);
  return ntohl(number);
}

// Version 4 gives how much of the last path to drop, in the encoding of a pack's offsets.
size_t takeDropped(const std::string& index, size_t& at) {
  size_t count = index.at(at) & 0x7f;
  while ((index.at(at++) & 0x80) != 0) count = (count + 1) << 7 | (index.at(at) & 0x7f);
  return count;
}

std::string bytesOfId(std::string_view hex) {
  std::string bytes;
  for (size_t at = 0; at < hex.size(); at += 2) {
    bytes += static_cast<char>(std::stoi(std::string(hex.substr(at, 2)), nullptr, 16));
  }
  return bytes;
}

// With its path, and where it starts. False for an index of a version that is not known.
bool forEachEntry(const std::string& index, size_t idSize,
                  const std::function<void(const std::string& path, size_t start)>& take) {
  constexpr size_t kHeader = 12;
  const uint32_t version = index.size() > kHeader ? numberAt(index, 4) : 0;
  if (idSize == 0 || version < 2 || version > 4) return false;
  std::string path;
  for (size_t left = numberAt(index, 8), start = kHeader; left > 0; --left) {
    size_t at = start + sizeof(StatData) + idSize;
    at += (index.at(at) & 0x40) != 0 ? 4 : 2;
    const size_t dropped = version < 4 ? path.size() : takeDropped(index, at);
    const size_t end = index.find('\0', at);
    if (dropped > path.size() || end == index.npos)
      throw std::runtime_error("its index is damaged");
    path.resize(path.size() - dropped);
    take(path.append(index, at, end - at), start);
    start = version < 4 ? start + ((end - start) / 8 + 1) * 8 : end + 1;
  }
  return true;
}

// With a new checksum.
void writeIndex(const Path& file, std::string index, size_t idSize) {
  constexpr size_t kSha1Size = 20;
  index.resize(index.size() - idSize);
  index += bytesOfId(idSize == kSha1Size ? ipc::sha1Hex(index) : ipc::sha256Hex(index));
  writeText(file, index);
}

// The file is one that git has just written on the project's side.
void amendEntries(const Path& file, const Path& workTree, const Head& head, const Amend& amend) {
  std::string index = readText(file);
  const size_t idSize = head.id.size() / 2;
  const ipc::Fd top(ipc::check(open(workTree.c_str(), O_PATH | O_CLOEXEC), workTree.native()));
  const bool isKnown = forEachEntry(index, idSize, [&](const std::string& path, size_t start) {
    struct stat status {};
    if (fstatat(top.get(), path.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) return;
    StatData known{};
    std::memcpy(&known, &index[start], sizeof known);
    amend(path, known, StatData::of(status, known.mode));
    std::memcpy(&index[start], &known, sizeof known);
  });
  if (!isKnown) return;
  // Git hashes a file that is as new as the index.
  const auto time = std::filesystem::last_write_time(file);
  writeIndex(file, std::move(index), idSize);
  std::filesystem::last_write_time(file, time);
}

}  // namespace

void replaceIds(const Path& draft, const Path& index, IdChanges changes) {
  std::string bytes = readText(draft);
  const size_t idSize = changes.begin()->second.from.size() / 2;
  forEachEntry(bytes, idSize, [&](const std::string& path, size_t start) {
    const size_t at = start + sizeof(StatData);
    const auto change = changes.find(path);
    if (change == changes.end() || bytes.substr(at, idSize) != bytesOfId(change->second.from))
      return;
    bytes.replace(at, idSize, bytesOfId(change->second.to));
    changes.erase(change);
  });
  if (!changes.empty()) throw std::runtime_error("its index lacks " + changes.begin()->first);
  writeIndex(index, std::move(bytes), idSize);
}

void doubtReplaced(const Path& index, const Path& workTree, const Head& head) {
  amendEntries(index, workTree, head, [](const auto&, StatData& known, const StatData& now) {
    if (known.inode != now.inode || known.changed != now.changed) known.modified = {};
  });
}

void adoptCopies(const Path& index, const Path& workTree, const Head& head,
                 const std::set<std::string_view>& changed) {
  amendEntries(index, workTree, head, [&](const auto& path, StatData& known, const StatData& now) {
    if (known.size == now.size && known.modified == now.modified && !changed.contains(path)) {
      known = now;
    }
  });
}

}  // namespace fsworker::git
