#include "supervisor/run/view/toolchains.h"

#include <fmt/core.h>

#include <algorithm>

#include "policy/confine/bwrap.h"
#include "supervisor/run/view/search_path.h"
#include "supervisor/run/view/toolchain_table.h"
#include "supervisor/run/view/user_folders.h"
#include "supervisor/run/view/version_choices.h"

namespace supervisor {
namespace {

// Each names the installation that is in use, which need not be on the PATH.
constexpr const char* kPrefixVariables[] = {"CONDA_PREFIX", "GOROOT", "JAVA_HOME", "VIRTUAL_ENV"};

constexpr const char* kProjectPythons =
    ".venv*/bin/python .env/bin/python *env*/bin/python */.venv/bin/python */venv/bin/python";

// What a virtualenv needs of the Python behind it. The packages installed there are not among that.
constexpr const char* kInterpreterParts = "bin/pypy* bin/python* include lib ssl";
constexpr const char* kInterpreterPartsAmongOthers =
    "bin/python[23]* include/python* lib/libpython* lib/python[23]*";
constexpr const char* kBesideInterpreter =
    "lib/p*[23]*/site-packages lib/node_modules lib/R lib/ruby";

// Each mount slows the start, and the more so the more there are.
constexpr size_t kMaxShownSingly = 16;

class ToolchainFinder {
 public:
  ToolchainFinder(Shelf& shelf, Interior& interior)
      : shelf_(shelf), home_(shelf.home()), variables_(interior.environment) {}

  void addManager(const Manager& manager) {
    const Path chosen = pathInVariable(manager.variable);
    const bool isChosen = !chosen.empty() && !isGeneralFolder(chosen, home_);
    for (const std::string& usual : wordsOf(manager.roots)) {
      const Path root = isChosen ? chosen : userFolder(home_, usual);
      const bool isUsual = root == home_ / usual;
      if (statusOf(root))
        addRoot(manager, root, isUsual ? manager.name : labelAt(manager.name, root));
      if (isChosen) break;
    }
  }

  /// For a folder that the user's environment names.
  void addPrefix(const Path& prefix) {
    const Trail trail = follow(prefix);
    if (shelf_.layout().shows(trail.end) || !shelf_.admits(trail)) return;
    const Shape* shape = shapeOf(trail.end);
    if (shape == nullptr || isGeneralFolder(trail.end, home_)) return;
    addShape(*shape, trail.end);
    if (std::string_view(shape->mark) == "pyvenv.cfg") pythons_.push_back(trail.end / "bin/python");
  }

  /// A sandbox may have made this link. So all that it can bring in is a bare Python, and none of
  /// another project's.
  void addPythonBehind(const Path& link) {
    const Trail trail = follow(link);
    if (!trail.exists) return;
    const Path prefix = trail.end.parent_path().parent_path();
    if (!shelf_.layout().shows(trail.end)) {
      const Shape* shape = trail.end.parent_path().filename() == "bin" ? shapeOf(prefix) : nullptr;
      if (shape == nullptr || !shape->isPython || liesInRepository(prefix)) return;
      const bool isGeneral = isGeneralFolder(prefix, home_);
      addUnlinked(labelAt("Python", prefix), prefix,
                  isGeneral ? kInterpreterPartsAmongOthers : kInterpreterParts);
      for (const Path& it : matchesBelow(prefix, kBesideInterpreter)) shelf_.hide(it);
    }
    if (shelf_.layout().shows(trail.end)) shelf_.bridge(link);
  }

  void passPrefixVariable(const char* name) {
    const Path prefix = pathInVariable(name);
    if (prefix.empty()) return;
    addPrefix(prefix);
    if (!shelf_.layout().shows(follow(prefix / "bin").end)) return;
    if (shelf_.bridge(prefix) || shelf_.bridge(prefix / "bin")) variables_.emplace(name, prefix);
  }

  /// Links come last, as each must lead to something that is shown for a reason of its own.
  void bridgeLinks() {
    for (const Path& python : pythons_) addPythonBehind(python);
    for (const Path& link : links_) {
      const Trail trail = follow(link);
      if (trail.exists && shelf_.layout().shows(trail.end)) shelf_.bridge(link);
    }
  }

 private:
  std::string labelAt(const char* name, const Path& root) const {
    return fmt::format("{} in {}", name, abbreviated(root, home_));
  }

  // A repository is somebody's project, whatever else it looks like.
  static const Shape* shapeOf(const Path& prefix) {
    const auto fits = [&](const Shape& it) { return !matchesBelow(prefix, it.mark).empty(); };
    const auto shapes = knownShapes();
    const auto found = std::ranges::find_if(shapes, fits);
    return found == shapes.end() || statusOf(prefix / ".git") ? nullptr : &*found;
  }

  // Some people keep their whole home in one.
  bool liesInRepository(Path folder) const {
    for (const Path home = follow(home_).end; !isWithin(home, folder);
         folder = folder.parent_path()) {
      if (statusOf(folder / ".git")) return true;
    }
    return false;
  }

  void addCrowdedFolders(const Manager& manager, const Path& root, const std::string& label) {
    if (std::string_view(manager.parts).find('!') != std::string_view::npos) return;
    for (const Path pattern : wordsOf(manager.parts)) {
      if (pattern.filename() == "*" &&
          matchesBelow(root, pattern.native()).size() > kMaxShownSingly) {
        shelf_.addInstallation(label, root / pattern.parent_path());
      }
    }
  }

  void addRoot(const Manager& manager, const Path& root, const std::string& label) {
    const std::vector<std::string> named = wordsOf(manager.parts);
    addCrowdedFolders(manager, root, label);
    bool isShown = false;
    for (const Path& part : matchesBelow(root, manager.parts)) {
      // The user may have moved a part to another disk. A link among the versions may lead
      // anywhere.
      if (hasType(part, S_IFLNK) &&
          std::ranges::count(named, part.lexically_relative(root).native()) == 0) {
        links_.push_back(part);
      } else {
        isShown |= shelf_.add(label, part);
      }
    }
    if (!isShown) return;
    for (const Path& it : matchesBelow(root, manager.installations)) {
      if (it != root && hasType(it, S_IFLNK)) continue;
      shelf_.hideSettings(it);
      // People add their variables to that script of a virtualenv that they have made themselves.
      if (it.parent_path().filename() == "envs" && statusOf(it / "pyvenv.cfg"))
        shelf_.hide(it / "bin/activate");
    }
    if (*manager.variable != '\0' && !manager.writesInRoot)
      variables_.emplace(manager.variable, root);
    const std::string_view diversion = manager.diversion;
    if (const size_t equals = diversion.find('='); equals != diversion.npos) {
      variables_.emplace(diversion.substr(0, equals), home_ / diversion.substr(equals + 1));
    }
  }

  void addShape(const Shape& shape, const Path& prefix) {
    addUnlinked(labelAt(shape.name, prefix), prefix, shape.parts);
    for (const Path& it : matchesBelow(prefix, ". envs/*")) shelf_.hideSettings(it);
    for (const Path& it : matchesBelow(prefix, shape.settings)) shelf_.hide(it);
  }

  void addUnlinked(const std::string& label, const Path& prefix, const char* parts) {
    for (const Path& part : matchesBelow(prefix, parts)) {
      if (follow(part).links.empty()) {
        shelf_.add(label, part);
      } else {
        links_.push_back(part);
      }
    }
  }

  Shelf& shelf_;
  const Path& home_;
  std::map<std::string, std::string>& variables_;
  std::vector<Path> links_;
  /// Those of the virtualenvs that are shown.
  std::vector<Path> pythons_;
};

}  // namespace

void shelveToolchains(Shelf& shelf, Interior& interior) {
  ToolchainFinder finder(shelf, interior);
  for (const Manager& manager : knownManagers()) finder.addManager(manager);
  for (const Path& entry : policy::searchPath()) {
    const Path real = follow(entry).end;
    if (!shelf.layout().shows(real) && real.native().ends_with("bin")) {
      finder.addPrefix(entry / "..");
    }
  }
  for (const char* name : kPrefixVariables) finder.passPrefixVariable(name);
  // Only now, so that a Python which the user has named too keeps its packages.
  for (const Path& entry : policy::searchPath()) {
    const Path real = follow(entry).end;
    if (isWithin(real, shelf.project())) finder.addPythonBehind(real / "python");
  }
  for (const Path& link : matchesBelow(shelf.project(), kProjectPythons)) {
    finder.addPythonBehind(link);
  }
  finder.addPythonBehind(Path(interior.folder) / ".venv/bin/python");
  finder.bridgeLinks();
  carryVersionChoices(shelf, interior);
}

}  // namespace supervisor
