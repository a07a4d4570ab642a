#pragma once

#include <chrono>
#include <csignal>
#include <functional>

#include "ipc/imager.capnp.h"
#include "supervisor/helpers/sandbox.h"
#include "supervisor/record/image_store.h"
#include "supervisor/run/image/reference.h"
#include "supervisor/run/view/scratch.h"
#include "supervisor/settings/settings.h"

namespace supervisor {

/// The real place of a file or folder that an image is to come from. Throws if it is missing, or if
/// a link that a sandbox may have planted leads there, outside the project.
Path findImageSource(const std::string& given, const Project& project, const RunSettings& run);

/// Where an image is made, by one jailbox-imager for each step. All that is not stored goes with
/// this object, and a signal to stop waits for that. A step throws the cause of its failure.
class Workshop {
 public:
  /// What skopeo needs to reach an image.
  struct Access {
    /// It may run the user's credential helper, so it comes before any Workshop.
    static Access to(const ImageReference& image, const Project& project, const Settings& settings);

    std::vector<Mount> mounts;
    std::vector<std::string> variables;
  };

  Workshop(const Project& project, uint64_t maxBytes) : project_(project), maxBytes_(maxBytes) {}

  /// Throws, saying what to install.
  void requireTools() const;

  /// The digest that it now stands for. A registry has `patience` to tell.
  std::string resolve(const ImageReference& image, const Access& access,
                      std::chrono::seconds patience);

  /// Fetches, checks and unpacks it, and stores it under `key`.
  StoredImage fetch(const ImageReference& image, const Access& access, const std::string& key,
                    const std::string& name);

  /// A word that changes whenever the Dockerfile or anything beside it does.
  std::string survey(const Path& dockerfile);

  /// Whether there is something to read within that time. Throws at a signal to stop.
  bool awaitInput(int descriptor, std::chrono::milliseconds time) const;
  bool wasInterrupted() const;

  std::runtime_error tooLarge() const;

  /// A free name, for a file that goes with this object.
  Path reserve() { return scratch_.reserve(); }

 private:
  /// While it lives, the signals that ask us to stop are only noted.
  class Postponement {
   public:
    Postponement();
    Postponement(const Postponement&) = delete;
    ~Postponement() { sigprocmask(SIG_SETMASK, &before_, nullptr); }

    int fd() const { return fd_.get(); }

   private:
    sigset_t before_{};
    ipc::Fd fd_;
  };

  struct Step {
    Sandbox sandbox;
    std::function<void(ipc::ToImager::Builder)> fill;
    /// The folder that it writes, and the word for that on the progress line.
    Path folder;
    std::string doing;
    /// How long that folder may stay as it is. Zero is for ever.
    std::chrono::seconds patience{};
  };

  Step stepWithSkopeo(const ImageReference& image, const Access& access,
                      std::chrono::seconds patience);
  Path makeFolder();
  void requireTool(std::string_view name) const;
  std::string take(Step step, const std::vector<std::string>& variables = {});
  void watch(const Step& step, int channel) const;

  const Project& project_;
  uint64_t maxBytes_;
  // Before the scratch folder, so that a signal ends us only once that is gone.
  Postponement signals_;
  Scratch scratch_;
};

}  // namespace supervisor
