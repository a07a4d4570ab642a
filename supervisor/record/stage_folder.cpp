#include "supervisor/record/stage_folder.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "supervisor/helpers/launcher.h"
#include "supervisor/record/files.h"
#include "supervisor/record/state_folder.h"
#include "supervisor/record/trees.h"
#include "supervisor/settings/diagnostics.h"

namespace supervisor {
namespace {

namespace fs = std::filesystem;

constexpr int kFormat = 1;
constexpr const char* kRecordFile = "stage.json";
// Apart from the record, because a path need not be UTF-8.
constexpr const char* kProjectFile = "project";
constexpr const char* kLastRunFile = "last-run";
constexpr const char* kEmptyFile = "empty";
// It holds the locks, and says where the overlay can be reached.
constexpr const char* kLiveFile = "live";
constexpr const char* kRetiredFolder = ".discarded";
constexpr size_t kMaxFileSize = 8192;

// Each is one byte of that file. Unlike flock, such a lock can be tested without taking it.
enum Lock : off_t { kInUse, kStill };

bool changeLock(int file, int command, short type, Lock lock) {
  struct flock range {
    .l_type = type, .l_whence = SEEK_SET, .l_start = lock, .l_len = 1
  };
  if (TEMP_FAILURE_RETRY(fcntl(file, command, &range)) == 0) {
    return command != F_OFD_GETLK || range.l_type == F_UNLCK;
  }
  if (errno != EAGAIN && errno != EACCES) ipc::throwErrno("cannot lock a stage");
  return false;
}

bool isFree(int file, Lock lock) {
  return changeLock(file, F_OFD_GETLK, F_WRLCK, lock);
}

std::optional<std::string> readIfPresent(const fs::path& file) {
  const ipc::Fd opened = openIfPresent(AT_FDCWD, file.native(), O_RDONLY);
  if (!opened) return std::nullopt;
  return ipc::readAll(opened.get(), kMaxFileSize, file.native());
}

std::vector<fs::path> foldersIn(const fs::path& parent) {
  std::vector<fs::path> folders;
  std::error_code missing;
  for (const fs::directory_entry& entry : fs::directory_iterator(parent, missing)) {
    if (entry.is_directory() && !entry.path().filename().native().starts_with('.')) {
      folders.push_back(entry.path());
    }
  }
  std::ranges::sort(folders);
  return folders;
}

bool isSameFile(int file, const fs::path& path) {
  struct stat opened {};
  struct stat named {};
  return fstat(file, &opened) == 0 && stat(path.c_str(), &named) == 0 &&
         opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

std::string listOf(const std::vector<StageFolder>& stages) {
  std::vector<std::string> names;
  names.reserve(stages.size());
  for (const StageFolder& stage : stages) names.push_back(stage.name());
  return fmt::to_string(fmt::join(names, ", "));
}

}  // namespace

std::vector<fs::path> StageFolder::roots() {
  std::vector<fs::path> roots;
  for (const fs::path& state : stateFolders()) roots.push_back(state / "stages");
  return roots;
}

std::vector<StageFolder> StageFolder::allIn(const Path& shelf, bool withUnmade) {
  std::vector<StageFolder> stages;
  for (const Path& path : foldersIn(shelf)) {
    try {
      StageFolder stage(path);
      if (stage.load() && (stage.isMade_ || withUnmade)) stages.push_back(std::move(stage));
    } catch (const std::runtime_error& error) {
      showWarning(error.what());
    }
  }
  return stages;
}

std::vector<StageFolder> StageFolder::all(bool withUnmade) {
  std::vector<StageFolder> stages;
  for (const Path& root : roots()) {
    for (const Path& shelf : foldersIn(root))
      std::ranges::move(allIn(shelf, withUnmade), back_inserter(stages));
  }
  std::ranges::stable_sort(stages, {}, &StageFolder::project_);
  return stages;
}

std::vector<StageFolder> StageFolder::of(const Path& project) {
  std::vector<StageFolder> stages;
  for (const Path& root : roots()) {
    std::ranges::move(allIn(root / keyOfProject(project)), back_inserter(stages));
  }
  return stages;
}

std::vector<StageFolder> StageFolder::around(const Path& folder) {
  std::vector<StageFolder> stages = of(folder);
  return stages.empty() && folder.has_relative_path() ? around(folder.parent_path()) : stages;
}

StageFolder StageFolder::find(const Path& project, const std::string& name) {
  const std::vector<StageFolder> stages = of(project);
  const auto found = std::ranges::find(stages, name, &StageFolder::name_);
  if (found != stages.end()) return *found;
  throw std::runtime_error(fmt::format("{} has no stage named {}; {}", project.native(), name,
                                       stages.empty()
                                           ? "`jailbox stages --all` lists those of every project"
                                           : "it has " + listOf(stages)));
}

StageFolder StageFolder::claim(const Path& project, const std::string& name) {
  if (auto stage = tryClaim(project, name.empty() ? std::string(kDefaultName) : name))
    return *stage;
  if (!name.empty()) {
    throw std::runtime_error(
        fmt::format("the stage {} of {} is in use; end what uses it, or name another with --stage",
                    name, project.native()));
  }
  for (int number = 2;; ++number) {
    if (auto stage = tryClaim(project, fmt::format("{}-{}", kDefaultName, number))) return *stage;
  }
}

std::optional<StageFolder> StageFolder::tryClaim(const Path& project, const std::string& name) {
  const Path place = Path("stages") / keyOfProject(project) / name;
  const std::vector<Path> states = stateFolders();
  const auto has = [&](const Path& state) { return exists(state / place / kRecordFile); };
  const auto holder = std::ranges::find_if(states, has);
  const Path state = holder == states.end() ? stateFolder() : *holder;
  const ipc::Fd folder = makeFolders(openIn(AT_FDCWD, state.native(), O_PATH).get(), place);
  StageFolder stage(state / place);
  if (!stage.tryToHold()) return std::nullopt;
  stage.forgetMount();
  stage.holdStill(F_WRLCK);
  // It was retired between the two steps.
  if (!isSameFile(stage.locks(), stage.path_ / kLiveFile)) return tryClaim(project, name);
  if (!stage.load()) {
    stage.project_ = project;
    replaceFile(folder.get(), kProjectFile, bytesOf(project));
    stage.save();
  }
  stage.isLive_ = true;
  stage.lastRun_ =
      std::make_shared<ipc::Fd>(openIn(folder.get(), kLastRunFile, O_WRONLY | O_CREAT));
  stage.emptyFile_ =
      std::make_shared<ipc::Fd>(openIn(folder.get(), kEmptyFile, O_WRONLY | O_CREAT));
  stage.emptyMark_ = readIfPresent(stage.path_ / kEmptyFile).value_or("");
  if (stage.isMade_) return stage;
  stage.clearIfUnmade();
  for (const char* part : {"data/upper", "data/work", "data/tree", "lower"}) {
    makeFolders(folder.get(), part);
  }
  fs::permissions(stage.upper(),
                  (fs::status(project).permissions() & fs::perms::all) | fs::perms::owner_all);
  return stage;
}

void StageFolder::clearIfUnmade() const {
  if (isMade_) return;
  const ipc::Fd folder = openIn(AT_FDCWD, path_.native(), O_PATH);
  for (const char* part : {"data", "lower", "git"}) {
    if (!removeTree(folder.get(), part)) ipc::throwErrno("cannot clear " + path_.native());
  }
}

int StageFolder::locks() {
  if (!locks_) {
    const Path file = path_ / kLiveFile;
    locks_ = std::make_shared<ipc::Fd>(openIn(AT_FDCWD, file.native(), O_RDWR | O_CREAT));
  }
  return locks_->get();
}

bool StageFolder::tryToHold() {
  return changeLock(locks(), F_OFD_SETLK, F_WRLCK, kInUse);
}

void StageFolder::holdStill(short lockType) {
  if (changeLock(locks(), F_OFD_SETLK, lockType, kStill)) return;
  showWarning(fmt::format("waiting for another command to finish with the stage {}", name_));
  changeLock(locks(), F_OFD_SETLKW, lockType, kStill);
}

bool StageFolder::load() try {
  const std::optional<std::string> text = readIfPresent(path_ / kRecordFile);
  if (!text && !exists(data())) return false;
  const nlohmann::json record = nlohmann::json::parse(text.value_or(""));
  if (record.at("format") != kFormat) {
    throw std::runtime_error(fmt::format(
        "the stage in {} is of a format that this jailbox does not know; upgrade", path_.native()));
  }
  isMade_ = record.at("made");
  isLayered_ = record.at("layered");
  project_ = readIfPresent(path_ / kProjectFile).value_or("");
  const ipc::Fd live = openIfPresent(AT_FDCWD, (path_ / kLiveFile).native(), O_RDONLY);
  isLive_ = live && !isFree(live.get(), kInUse);
  // The agent may have locked the top, and no helper could then start in it.
  if (access(upper().c_str(), R_OK | W_OK | X_OK) < 0 && errno == EACCES) {
    fs::permissions(upper(), fs::perms::owner_all, fs::perm_options::add);
  }
  return true;
} catch (const nlohmann::json::exception&) {
  throw std::runtime_error(
      fmt::format("{} is damaged; save what you need from {}, and remove that stage's folder",
                  (path_ / kRecordFile).native(), upper().native()));
}

void StageFolder::save() const {
  const nlohmann::ordered_json record = {
      {"format", kFormat}, {"made", isMade_}, {"layered", isLayered_}};
  replaceFile(openIn(AT_FDCWD, path_.native(), O_PATH).get(), kRecordFile,
              bytesOf(record.dump() + "\n"));
}

bool StageFolder::isDefault() const {
  const std::string_view rest =
      std::string_view(name_).substr(std::min(name_.size(), kDefaultName.size()));
  return name_.starts_with(kDefaultName) &&
         (rest.empty() || (rest[0] == '-' && rest.find_first_not_of("0123456789", 1) == rest.npos));
}

std::string StageFolder::lastRun() const {
  return readIfPresent(path_ / kLastRunFile).value_or("");
}

std::chrono::system_clock::time_point StageFolder::lastUse() const {
  struct stat status {};
  ipc::check(stat((path_ / kLiveFile).c_str(), &status), path_.native());
  return std::chrono::system_clock::from_time_t(status.st_mtime);
}

void StageFolder::markMade(bool isLayered) {
  if (isMade_ && (isLayered_ || !isLayered)) return;
  isMade_ = true;
  isLayered_ = isLayered;
  save();
}

void StageFolder::goLive(int mount) {
  if (mount >= 0) {
    ipc::writeAll(locks(), pathToOwn(mount).native(), path_.native());
  }
  changeLock(locks(), F_OFD_SETLK, F_UNLCK, kStill);
}

void StageFolder::noteRun(const std::string& id) const {
  ipc::writeAll(lastRun_->get(), id, path_.native());
  ipc::check(ftruncate(lastRun_->get(), static_cast<off_t>(id.size())), path_.native());
}

void StageFolder::setEmptyMark(const std::string& mark) const {
  // On a full disk, the next run has a review too.
  [[maybe_unused]] const ssize_t written = write(emptyFile_->get(), mark.data(), mark.size());
}

void StageFolder::forgetMount() const {
  ipc::check(ftruncate(locks_->get(), 0), path_.native());
}

ipc::Fd StageFolder::openMount() {
  holdStill(F_RDLCK);
  const std::string way = readIfPresent(path_ / kLiveFile).value_or("");
  if (way.empty() || isFree(locks(), kInUse)) return {};
  ipc::Fd mount = lookInto(way);
  if (mount && isSameFile(mount.get(), data())) return mount;
  throw std::runtime_error(fmt::format(
      "the stage {} is in use by a process that is out of reach; try again once that has ended",
      name_));
}

std::vector<fs::path> StageFolder::discarded() const {
  return foldersIn(data() / "discarded");
}

void StageFolder::retire() {
  if (!tryToHold()) {
    throw std::runtime_error(fmt::format("the stage {} is in use; end what uses it", name_));
  }
  holdStill(F_WRLCK);
  const Path root = path_.parent_path().parent_path();
  const ipc::Fd retired =
      makeFolders(openIn(AT_FDCWD, root.native(), O_PATH).get(), kRetiredFolder);
  const std::string name =
      fmt::format("{}.{}.{:08x}", path_.parent_path().filename().native(), name_, arc4random());
  ipc::check(renameat(AT_FDCWD, path_.c_str(), retired.get(), name.c_str()), path_.native());
  path_ = root / kRetiredFolder / name;
}

std::vector<fs::path> StageFolder::retired() {
  std::vector<Path> folders;
  for (const Path& root : roots()) {
    std::ranges::move(foldersIn(root / kRetiredFolder), back_inserter(folders));
  }
  return folders;
}

}  // namespace supervisor
