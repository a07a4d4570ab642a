#include "supervisor/record/image_store.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <sstream>

#include "ipc/digest.h"
#include "supervisor/record/files.h"
#include "supervisor/record/state_folder.h"
#include "supervisor/record/trees.h"

namespace supervisor {
namespace {

constexpr const char* kImages = "images";
constexpr const char* kImageNames = "names";

Path imageStore() {
  return versionedFolder(kImages);
}

ipc::Fd openWhole(const Path& folder) {
  return openIn(AT_FDCWD, folder.native(), O_RDONLY | O_DIRECTORY);
}

void markUsed(const ipc::Fd& folder) {
  ipc::check(futimens(folder.get(), nullptr), "cannot mark an image as used");
}

std::optional<ImageName> readImageName(const Path& file) {
  ImageName name;
  std::istringstream(readPlainFile(file).value_or("")) >> name.key >> name.builtFrom;
  return name.key.empty() ? std::nullopt : std::optional(name);
}

std::vector<Path> namesOfImage(const Path& image) {
  std::vector<Path> files = pathsIn(image.parent_path() / kImageNames);
  std::erase_if(files, [&](const Path& file) {
    return readImageName(file).value_or(ImageName()).key != image.filename();
  });
  return files;
}

}  // namespace

std::optional<StoredImage> StoredImage::find(const std::string& key) {
  const Path path = imageStore() / key;
  ipc::Fd lock = lockEntry(path, LOCK_SH);
  if (!lock) return std::nullopt;
  markUsed(lock);
  return StoredImage(path, std::move(lock));
}

StoredImage StoredImage::adopt(const std::string& key, const Path& root, const Path& spare,
                               const std::string& name, const std::string& variables) {
  const std::string what = "cannot store the image";
  ipc::Fd folder = makeFolders(openWhole(spare.parent_path()).get(), spare.filename());
  ipc::check(renameat(AT_FDCWD, root.c_str(), folder.get(), "root"), what);
  replaceFile(folder.get(), "name", bytesOf(name));
  replaceFile(folder.get(), "variables", bytesOf(variables));
  // Or a power cut could leave empty files under a digest that is never fetched again.
  ipc::check(syncfs(folder.get()), what);
  ipc::check(flock(folder.get(), LOCK_SH), what);
  const Path path = imageStore() / key;
  if (rename(spare.c_str(), path.c_str()) == 0) return {path, std::move(folder)};
  const int cause = errno;
  // Another run may have been quicker.
  if (std::optional<StoredImage> twin = find(key)) return std::move(*twin);
  throw std::system_error(cause, std::generic_category(), what);
}

void StoredImage::removeIfOrphaned(const std::string& key) {
  const Path path = imageStore() / key;
  if (!namesOfImage(path).empty()) return;
  if (const auto orphan = Spare::take(path, "", {})) orphan->remove();
}

std::vector<std::string> StoredImage::variables() const {
  std::vector<std::string> variables;
  std::istringstream text(readPlainFile(path_ / "variables").value_or(""));
  for (std::string variable; std::getline(text, variable, '\0');) variables.push_back(variable);
  return variables;
}

// An upper layer must not be mounted twice.
StoredImage::Layer StoredImage::claimLayer(const std::string& workspace) const {
  constexpr unsigned kMostLayers = 1000;
  for (unsigned number = 1; number <= kMostLayers; ++number) {
    const Path place =
        Path("layers") / (number == 1 ? workspace : fmt::format("{}+{}", workspace, number));
    makeFolders(lock_.get(), place);
    ipc::Fd lock = lockEntry(path_ / place, LOCK_EX | LOCK_NB);
    if (!lock) continue;
    const ipc::Fd data = makeFolders(lock.get(), "data");
    for (const char* name : {"upper", "work", "tree"}) mkdirat(data.get(), name, S_IRWXU);
    // It gives the root its mode, which the sandbox can change.
    ipc::check(fchmodat(data.get(), "upper", 0755, 0), "cannot open the image's layer");
    if (symlinkat("../../root", lock.get(), "lower") < 0 && errno != EEXIST) {
      ipc::throwErrno("cannot make the image's layer");
    }
    // Its overlay then heeds fsync(), on which package managers count to survive a power cut.
    openIn(lock.get(), "durable", O_WRONLY | O_CREAT);
    markUsed(lock);
    return {path_ / place, std::move(lock), number == 1};
  }
  throw std::runtime_error("cannot lock a layer in " + path_.native());
}

std::optional<ImageName> ImageName::recall(const std::string& name) {
  return readImageName(imageStore() / kImageNames / ipc::sha256Hex(name));
}

void ImageName::remember(const std::string& name) const {
  replaceFile(makeFolders(openWhole(imageStore()).get(), kImageNames).get(), ipc::sha256Hex(name),
              bytesOf(fmt::format("{} {}\n", key, builtFrom)));
}

std::vector<Path> imageRoots() {
  std::vector<Path> roots = stateFolders();
  for (Path& root : roots) root /= kImages;
  return roots;
}

std::vector<Spare> findSpareImages(std::chrono::seconds age) {
  std::vector<Spare> spares;
  for (const Path& root : imageRoots()) {
    for (const Path& image : pathsIn(root)) {
      if (image.filename() == kImageNames || !hasType(image, S_IFDIR)) continue;
      const std::string name = readPlainFile(image / "name").value_or(image.filename());
      if (auto spare = Spare::take(image, "the image " + name, age)) {
        spare->labels = namesOfImage(image);
        spares.push_back(std::move(*spare));
        continue;
      }
      for (const Path& layer : pathsIn(image / "layers")) {
        const std::string what =
            fmt::format("what {} installed in {}", layer.filename().native(), name);
        if (auto spare = Spare::take(layer, what, age)) spares.push_back(std::move(*spare));
      }
    }
  }
  return spares;
}

}  // namespace supervisor
