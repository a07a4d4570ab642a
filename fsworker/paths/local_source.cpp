#include "fsworker/paths/local_source.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "fsworker/paths/files.h"
#include "fsworker/paths/folder_records.h"
#include "policy/refusal.h"

namespace fsworker {
namespace {

using policy::RelativePath;

// Further down, only the innermost folder is held, so that no tree uses up our descriptors.
constexpr size_t kMaxHeld = 32;

Fetched factsOf(const struct stat& node) {
  const int64_t facts[] = {static_cast<int64_t>(node.st_dev), static_cast<int64_t>(node.st_ino),
                           node.st_size, node.st_ctim.tv_sec, node.st_ctim.tv_nsec};
  const std::string_view version(reinterpret_cast<const char*>(facts), sizeof facts);
  return {.type = typeOf(node.st_mode),
          .size = static_cast<uint64_t>(node.st_size),
          .version = std::hash<std::string_view>()(version),
          .mode = static_cast<uint16_t>(node.st_mode & ALLPERMS),
          .hasOtherNames = S_ISREG(node.st_mode) && node.st_nlink > 1};
}

std::string nameOf(const RelativePath& path) {
  return path.isRoot() ? "." : std::string(path.name());
}

}  // namespace

std::span<const Fetched> LocalSource::fetch(Want want, std::span<const RelativePath> paths) {
  try {
    fetched_ = want.part == ipc::Part::NAMES   ? names(paths.front())
               : want.part == ipc::Part::BYTES ? bytes(paths.front(), want)
                                               : status(paths.front());
  } catch (const std::system_error& error) {
    fetched_ = {.error = error.code().value()};
  } catch (const policy::Refused&) {
    // It is no regular file any more.
    fetched_ = {.error = EISDIR};
  }
  return {&fetched_, 1};
}

std::shared_ptr<const ipc::Fd> LocalSource::folderOf(const RelativePath& path) {
  approach(path);
  // The root has an owner already.
  return steps_.empty() ? std::shared_ptr<const ipc::Fd>(std::shared_ptr<void>(), &root_)
                        : steps_.back().folder;
}

const ipc::Fd& LocalSource::approach(const RelativePath& path) {
  const std::string_view text = path.text();
  while (!text.starts_with(way_)) {
    steps_.pop_back();
    way_.resize(steps_.empty() ? 0 : steps_.back().length);
  }
  for (size_t slash = 0; (slash = text.find('/', way_.size())) != text.npos;) {
    const std::string name(text.substr(way_.size(), slash - way_.size()));
    hold(name, openAt(innermost(), name, O_PATH | O_DIRECTORY));
  }
  return innermost();
}

void LocalSource::hold(std::string_view name, ipc::Fd folder) {
  if (steps_.size() == kMaxHeld) steps_.pop_back();
  way_.append(name).push_back('/');
  steps_.push_back({way_.size(), std::make_shared<const ipc::Fd>(std::move(folder))});
}

Fetched LocalSource::status(const RelativePath& path) {
  const int folder = approach(path).get();
  struct stat node {};
  if (fstatat(folder, nameOf(path).c_str(), &node, AT_SYMLINK_NOFOLLOW) != 0) return {errno};
  return factsOf(node);
}

Fetched LocalSource::names(const RelativePath& path) {
  ipc::Fd folder = openFolder(approach(path), nameOf(path));
  buffer_ = readNames(folder);
  if (!path.isRoot()) hold(path.name(), std::move(folder));
  return {.type = ipc::NodeType::FOLDER, .bytes = buffer_};
}

Fetched LocalSource::bytes(const RelativePath& path, Want want) {
  if (!want.knownAsFile) {
    const Fetched seen = status(path);
    if (seen.type != ipc::NodeType::FILE) return {seen.error != 0 ? seen.error : EISDIR};
  }
  const File file(approach(path), nameOf(path), path.text());
  Fetched found = factsOf(file.status());
  try {
    if (found.size <= want.limit) {
      found.bytes = file.read(want.limit, buffer_);
      return found;
    }
  } catch (const policy::Refused&) {
    // It has grown meanwhile.
    found.size = want.limit + 1;
  }
  if (buffer_.size() < Want::kHeadBytes) buffer_.resize(Want::kHeadBytes);
  const ssize_t count = pread(file.fd().get(), buffer_.data(), Want::kHeadBytes, 0);
  found.bytes = std::string_view(buffer_).substr(0, ipc::check(count, "read"));
  found.partial = true;
  return found;
}

std::string readNames(const ipc::Fd& folder) {
  std::string names;
  forEachRecord(folder, [&](const dirent64& record) {
    const ipc::NodeType type =
        record.d_type == DT_UNKNOWN ? typeAt(folder, record.d_name) : typeOf(DTTOIF(record.d_type));
    names.append(1, static_cast<char>(type)).append(record.d_name).push_back('\0');
  });
  return names;
}

}  // namespace fsworker
