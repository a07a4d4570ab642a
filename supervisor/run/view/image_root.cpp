#include "supervisor/run/view/image_root.h"

#include <fmt/core.h>

#include <sstream>

#include "supervisor/run/view/search_path.h"
#include "supervisor/run/view/system.h"
#include "supervisor/settings/diagnostics.h"

namespace supervisor {
namespace {

// As Docker has it.
constexpr const char* kUsualImagePath =
    "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

// apt would download as another user, and see that it has not become one.
constexpr const char* kAptSettings = "APT::Sandbox::User \"root\";\n";

std::map<std::string, std::string> variablesOfImage(const StoredImage& image) {
  std::map<std::string, std::string> variables = {{"PATH", kUsualImagePath}, {"LANG", "C.UTF-8"}};
  for (const std::string& variable : image.variables()) {
    const size_t equals = variable.find('=');
    if (equals == 0 || equals == variable.npos) continue;
    variables[variable.substr(0, equals)] = variable.substr(equals + 1);
  }
  return variables;
}

}  // namespace

ImageRoot::ImageRoot(const Image& image, const std::string& workspace, const Overlay* outer)
    : image_(image),
      variables_(variablesOfImage(image.stored)),
      layer_(image.stored.claimLayer(workspace)),
      overlay_({layer_.path}, outer),
      lookout_(overlay_.lookoutOf(0)),
      mountPoints_(lookout_) {
  if (layer_.isUsual) return;
  showWarning(
      "another run of this workspace is in this image, so this one goes without what was installed "
      "there; jailbox exec joins that run");
}

void ImageRoot::lay(Layout& layout) const {
  layout.mount("/", {Layout::Mount::Kept, true, layer_.path / "data/tree", lookout_});
  layout.noteMountPointsIn(mountPoints_);
  layTemporaryFolders(layout);
}

void ImageRoot::furnish(Sandbox& sandbox, Interior& interior, const Layout& layout,
                        const Path& home) const {
  sandbox.hasImage = true;
  interior.inImage = true;
  const std::string aptSettings = Path(kGuestFolder) / "apt.conf";
  sandbox.mounts.insert(sandbox.mounts.end(),
                        {{Mount::Memory, kGuestFolder},
                         {Mount::Memory, "/sys"},
                         {Mount::File, aptSettings, kAptSettings, 0444},
                         // The host's loader, which starts jailbox-init, would obey the image's.
                         {Mount::Text, "/etc/ld.so.preload", ""}});
  furnishDevices(sandbox);

  auto& environment = interior.environment;
  environment.insert({{"HOME", home},
                      {"PATH", variables_.at("PATH") + ':' + (home / ".local/bin").native()},
                      {"USER", "root"},
                      {"LOGNAME", "root"}});
  environment.insert(variables_.begin(), variables_.end());
  environment.insert(
      {{"SHELL", layout.find("/bin/bash") ? "/bin/bash" : "/bin/sh"}, {"APT_CONFIG", aptSettings}});
}

bool ImageRoot::hasProgram(const std::string& name, const Layout& layout) const {
  std::istringstream folders(variables_.at("PATH"));
  for (std::string folder; std::getline(folders, folder, ':');) {
    const Path program = Path(folder) / name;
    if (program.is_absolute() && isProgram(layout.find(program).value_or(""))) return true;
  }
  return false;
}

std::vector<Term> ImageRoot::terms() const {
  const std::string digest = image_.digest();
  return {{"Image", image_.name.ends_with(digest) ? image_.name : image_.name + ", " + digest},
          {"Layer", "what is installed stays in " + layer_.path.native()}};
}

}  // namespace supervisor
