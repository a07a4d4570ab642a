#pragma once

#include <chrono>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ipc/fd.h"

namespace supervisor {

/// A stage's folder in the state directory: its record and its locks. What an agent can write in it
/// is read only by confined helpers. Copies share the locks.
class StageFolder {
 public:
  using Path = std::filesystem::path;

  static constexpr std::string_view kDefaultName = "default";

  /// Where stages may be stored. New ones go into the first.
  static std::vector<Path> roots();

  /// By project, then by name. One that cannot be read is passed over, with a warning.
  static std::vector<StageFolder> all(bool withUnmade = false);
  static std::vector<StageFolder> of(const Path& project);

  /// Those of the innermost project that is this folder, or holds it.
  static std::vector<StageFolder> around(const Path& folder);

  /// Throws, naming those that there are, if the project has none of that name.
  static StageFolder find(const Path& project, const std::string& name);

  /// Takes a stage into use, and makes its folder if need be. Without a name it is the first of
  /// `default`, `default-2` and so on that is free. Throws if a named one is in use.
  static StageFolder claim(const Path& project, const std::string& name);

  const std::string& name() const { return name_; }
  const Path& project() const { return project_; }
  const Path& path() const { return path_; }
  Path data() const { return path_ / "data"; }
  Path upper() const { return data() / "upper"; }
  /// Work of the agent's that the stage can no longer hold.
  Path aside() const { return data() / "aside"; }
  Path git() const { return path_ / "git"; }
  /// Where its overlay is, for those who have entered its namespaces.
  Path tree() const { return data() / "tree"; }

  /// Whether it was in use when it was looked up.
  bool isLive() const { return isLive_; }
  bool isDefault() const;
  /// False until its first copy is complete. No agent has been in it until then.
  bool isMade() const { return isMade_; }
  /// It has a lower layer, or once had.
  bool isLayered() const { return isLayered_; }
  /// The ID of the session that last used it.
  std::string lastRun() const;
  std::chrono::system_clock::time_point lastUse() const;

  /// Removes what there is of a first copy that was cut short.
  void clearIfUnmade() const;

  /// For the one that has claimed it, in this order. `mount` is -1 for none.
  void markMade(bool isLayered);
  void goLive(int mount);
  void noteRun(const std::string& id) const;
  /// The stager's mark of the stage when a review last found nothing in it. To lose it costs time.
  const std::string& emptyMark() const { return emptyMark_; }
  void setEmptyMark(const std::string& mark) const;

  /// From here on the stage is no longer mounted, though still claimed.
  void forgetMount() const;

  /// For whoever is about to change its files. No start can mount it while this object lives.
  /// Returns the view of data() with the overlay in it, if it is mounted.
  ipc::Fd openMount();

  /// Keeps any run from it while this object lives. Returns false if it is in use.
  bool tryToHold();

  /// A folder for each time that something was discarded from it.
  std::vector<Path> discarded() const;

  /// Moves the whole of it to where `prune` clears up. Throws if another has it in use.
  void retire();

  /// What retire() has moved.
  static std::vector<Path> retired();

 private:
  explicit StageFolder(Path path) : path_(std::move(path)), name_(path_.filename()) {}

  static std::vector<StageFolder> allIn(const Path& shelf, bool withUnmade = false);
  static std::optional<StageFolder> tryClaim(const Path& project, const std::string& name);
  int locks();
  void holdStill(short lockType);
  bool load();
  void save() const;

  Path path_;
  std::string name_;
  Path project_;
  bool isLive_ = false;
  bool isMade_ = false;
  bool isLayered_ = false;
  std::shared_ptr<const ipc::Fd> locks_;
  std::shared_ptr<const ipc::Fd> lastRun_;
  std::shared_ptr<const ipc::Fd> emptyFile_;
  std::string emptyMark_;
};

}  // namespace supervisor
