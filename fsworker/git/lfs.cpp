#include "fsworker/git/lfs.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include "ipc/digest.h"
#include "policy/scan/secrets.h"
#include "policy/stand_in.h"

namespace fsworker::git {
namespace {

namespace fs = std::filesystem;

constexpr size_t kLfsIdSize = 64;
constexpr size_t kMaxPointer = 1024;

struct Pointer {
  std::string blob;
  std::string path;
  std::string content;
};

struct Content {
  Stream bytes;
  uint64_t size;
};

enum class Copy { Made, Unfit, Damaged };

Path nameInStore(const std::string& id) {
  return Path("objects") / id.substr(0, 2) / id.substr(2, 2) / id;
}

std::vector<Pointer> pointersIn(const Git& git, const std::string& revisions, const char* walk) {
  const std::string listing =
      git.run({"rev-list", "--ignore-missing", "--stdin", walk, "--objects", "--missing=allow-any",
               "--filter=object:type=blob", "--filter=blob:limit=" + std::to_string(kMaxPointer)},
              revisions);
  std::map<std::string_view, std::string_view> paths;
  std::string ids;
  for (const std::string_view line : split(listing, '\n')) {
    const size_t space = line.find(' ');
    if (space == line.npos) continue;
    paths[line.substr(0, space)] = line.substr(space + 1);
    ids.append(line.substr(0, space)) += '\n';
  }
  std::vector<Pointer> pointers;
  forEachObject(git, ids, [&](const Object& blob, const Piece& piece) {
    if (const auto id = lfsIdIn(piece.bytes)) {
      pointers.push_back({blob.id, std::string(paths[blob.id]), *id});
    }
  });
  return pointers;
}

std::optional<Content> openContent(const Path& file) {
  ipc::Fd opened(open(file.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  if (!opened && (errno == ENOENT || errno == ELOOP)) return std::nullopt;
  struct stat status {};
  if (!opened || fstat(opened.get(), &status) < 0) ipc::throwErrno("cannot read " + file.native());
  if (!S_ISREG(status.st_mode)) return std::nullopt;
  return Content{streamOf(std::move(opened)), static_cast<uint64_t>(status.st_size)};
}

// The file's name is the hash that its bytes must have.
Copy copyContent(FILE* from, uint64_t size, const Path& to,
                 const std::function<bool(std::string_view)>& isUnfit, bool syncs = false) {
  NewFile file(to);
  bool isFit = true, isWhole = false;
  const std::string hash = ipc::sha256HexOfPieces([&](const ipc::AddBytes& add) {
    isWhole = forEachPiece(from, size, [&](const Piece& piece) {
      isFit = isFit && !isUnfit(piece.window);
      if (!isFit) return;
      add(piece.bytes);
      file.write(piece.bytes);
    });
  });
  if (!isFit) return Copy::Unfit;
  if (!isWhole || hash != to.filename()) return Copy::Damaged;
  if (syncs) file.sync();
  file.finish();
  return Copy::Made;
}

}  // namespace

std::optional<std::string> lfsIdIn(std::string_view bytes) {
  constexpr std::string_view kStart = "\noid sha256:";
  if (bytes.size() >= kMaxPointer || !bytes.starts_with("version https://")) return std::nullopt;
  const size_t start = bytes.find(kStart);
  if (start == bytes.npos) return std::nullopt;
  const std::string id(bytes.substr(start + kStart.size(), kLfsIdSize));
  return id.size() == kLfsIdSize && isId(id) ? std::optional(id) : std::nullopt;
}

Path lfsStoreOf(const Repository& repository) {
  const Path store = repository.common / repository.config.get("lfs.storage").value_or("lfs");
  return store.lexically_normal();
}

Path lfsFile(const Path& folder, const std::string& id) {
  return folder / "lfs" / nameInStore(id);
}

std::vector<Version> cacheLfsContent(const Site& site, const Repository& repository,
                                     const Git& cached, Tips tips,
                                     const std::function<bool(std::string_view)>& isAllowed) {
  std::vector<Version> withheld;
  const Path store = lfsStoreOf(repository);
  if (!fs::exists(store / "objects")) return withheld;
  std::erase_if(tips.refs, [](const auto& ref) { return !ref.first.starts_with("refs/heads/"); });
  for (const Pointer& pointer : pointersIn(cached, tips.lines(), "--no-walk")) {
    const Path copy = lfsFile(site.offered(repository.name), pointer.content);
    if (fs::exists(copy)) continue;
    const std::optional<Content> content = openContent(store / nameInStore(pointer.content));
    const auto holdsSecret = [&](std::string_view bytes) {
      return !isAllowed(pointer.path) && !policy::findSecrets(bytes, 1).empty();
    };
    if (content &&
        copyContent(content->bytes.get(), content->size, copy, holdsSecret) == Copy::Unfit) {
      withheld.push_back({pointer.blob, pointer.path});
    }
  }
  return withheld;
}

void sendLfsContent(const Git& git, const std::string& revisions) {
  const Path folder = git.line({"rev-parse", "--path-format=absolute", "--git-common-dir"});
  if (!fs::exists(folder / "lfs/objects")) return;
  for (const Pointer& pointer : pointersIn(git, revisions, "--do-walk")) {
    const std::optional<Content> content = openContent(lfsFile(folder, pointer.content));
    if (!content) continue;
    Parcel{Parcel::Lfs, pointer.content, content->size}.announce();
    const auto send = [](const Piece& piece) { writeToTransit(piece.bytes); };
    if (!forEachPiece(content->bytes.get(), content->size, send)) {
      throw std::runtime_error("Git LFS has lost a part of " + pointer.path);
    }
  }
}

void receiveLfsContent(const Path& received, const Parcel& parcel, FILE* bytes) {
  const auto holdsStandIn = [](std::string_view it) { return !policy::findStandIn(it).empty(); };
  const Copy copy = copyContent(bytes, parcel.size, lfsFile(received, parcel.id), holdsStandIn);
  if (copy == Copy::Unfit) refuseCommits("holds a stand-in, in a file in Git LFS");
  if (copy == Copy::Damaged) refuseCommits("has a damaged file in Git LFS");
}

void keepLfsContent(const Site& site, const Repository& repository, const std::string& revisions) {
  const Path received = site.received(repository.name);
  if (!fs::exists(received / "lfs")) return;
  const Path chosen = lfsStoreOf(repository);
  const Path store = isWithin(chosen, repository.common) ? chosen : repository.common / "lfs";
  for (const Pointer& pointer : pointersIn(repository.withReceived(site), revisions, "--do-walk")) {
    const Path kept = store / nameInStore(pointer.content);
    const std::optional<Content> content = openContent(lfsFile(received, pointer.content));
    if (!content || fs::exists(kept)) continue;
    const auto never = [](std::string_view) { return false; };
    if (copyContent(content->bytes.get(), content->size, kept, never, /*syncs=*/true) !=
        Copy::Made) {
      throw std::runtime_error(fmt::format("a version of {} is damaged", pointer.path));
    }
  }
}

void requireLfsContent(const Site& site, const Repository& repository,
                       const std::string& revisions) {
  const Path received = site.received(repository.name), store = lfsStoreOf(repository);
  if (isWithin(store, repository.common) || !fs::exists(received / "lfs")) return;
  for (const Pointer& pointer : pointersIn(repository.withReceived(site), revisions, "--do-walk")) {
    if (fs::exists(lfsFile(received, pointer.content)) &&
        !fs::exists(store / nameInStore(pointer.content))) {
      throw std::runtime_error(
          fmt::format("lfs.storage lies outside .git, so copy {} into {} and apply again",
                      (repository.common / "lfs/objects").native(), store.native()));
    }
  }
}

}  // namespace fsworker::git
