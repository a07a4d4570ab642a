#include "fsworker/git/blanks.h"

#include <fmt/core.h>

#include "fsworker/git/refs.h"
#include "policy/stand_in.h"

namespace fsworker::git {
namespace {

namespace fs = std::filesystem;

}  // namespace

bool liesBeside(const Repository& repository, std::string_view path) {
  if (path.starts_with(repository.subfolder)) return false;
  if (path == ".gitmodules" || path == ".lfsconfig") return false;
  const std::string_view folder = path.substr(0, path.rfind('/') + 1);
  const std::string_view name = path.substr(folder.size());
  return !repository.subfolder.starts_with(folder) ||
         (name != ".gitignore" && name != ".gitattributes");
}

void addBlanks(const Git& bare, const Path& cache, const Ids& ids) {
  const Path folder = cache / kBlanksFolder;
  fs::create_directories(folder);
  if (ids.empty()) return;
  // As a stand-in, so that a commit that holds it is neither pushed nor applied.
  const std::string text = fmt::format("{}{:0{}}: this file lies outside the project\n",
                                       policy::kStandInPrefix, 0, policy::kStandInDigits);
  Path blank = looseObject(folder, storeObject(bare.withObjects(folder, {}), "blob", text));
  for (const std::string& id : ids) {
    const Path name = looseObject(folder, id);
    if (fs::exists(name)) continue;
    fs::create_directory(name.parent_path());
    std::error_code tooManyLinks;
    fs::create_hard_link(blank, name, tooManyLinks);
    if (!tooManyLinks) continue;
    fs::copy_file(blank, name);
    blank = name;
  }
}

void removeBlanks(const Path& cache, const Ids& ids) {
  for (const std::string& id : ids) fs::remove(looseObject(cache / kBlanksFolder, id));
}

// Git's `gc` leaves them loose, for the same reason that a pack leaves them out.
void sendNamesakes(const Git& git, const Path& gitFolder, const Path& cache) {
  std::string ids;
  // A git that is at work may remove a folder under us.
  std::error_code gone;
  for (fs::recursive_directory_iterator it(gitFolder / "objects", gone), end; it != end;
       it.increment(gone)) {
    const std::string id = it->path().parent_path().filename() += it->path().filename();
    if (isId(id) && fs::exists(looseObject(cache / kBlanksFolder, id))) ids.append(id) += '\n';
  }
  forEachObject(git, ids, [](const Object& blob, const Piece& piece) {
    if (!piece.isWhole) return;
    Parcel{Parcel::Blob, blob.id, piece.bytes.size()}.announce();
    writeToTransit(piece.bytes);
  });
}

void receiveNamesake(const Git& received, const Parcel& parcel, FILE* bytes) {
  const bool isWhole = forEachPiece(bytes, parcel.size, [&](const Piece& piece) {
    if (piece.isWhole) storeObject(received, "blob", piece.bytes);
  });
  if (!isWhole) throw std::runtime_error("the transit file is cut short");
}

void requireNoBlank(const Site& site, const Repository& repository, const std::string& commits) {
  if (repository.subfolder.empty()) return;
  const Path blanks = site.offered(repository.name) / kBlanksFolder;
  const Git received = repository.git.withObjects(site.received(repository.name) / "objects", {});
  forEachNewVersion(repository.withReceived(site), commits, [&](const Version& it) {
    if (liesBeside(repository, it.path) || !fs::exists(looseObject(blanks, it.id))) return;
    if (!presentAmong(received, it.id + '\n').empty()) return;
    refuseCommits("would put a file from outside the project into " +
                  repository.inProject(it.path));
  });
}

}  // namespace fsworker::git
