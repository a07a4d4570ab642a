#pragma once

#include <memory>

#include "policy/confine/confine.h"
#include "supervisor/changes/live_stages.h"
#include "supervisor/run/interior.h"
#include "supervisor/settings/settings.h"

namespace supervisor {

struct Image;

/// The files that the command of `jailbox run` sees.
class View {
 public:
  /// Sets the stages' refresh going. Throws, naming the cause and the fix, for a share that is
  /// missing or not safe. Without an image, the system is the host's.
  View(const Project& project, const Settings& settings, LiveStages& stages, const Image* image);
  ~View();

  /// Waits for the stages. Throws for a command that the sandbox would not find.
  void furnish(Sandbox& sandbox, Interior& interior);

  /// Once every part of the run has added its mounts.
  void clearWay(Sandbox& sandbox) const;

  /// Once the sandbox stands, and before its command runs. Throws if a mount has gone astray.
  void confirm();

  std::vector<Term> terms() const;

  /// Null if there is none.
  const Image* image() const;

  /// The host's folders in which this run, or an earlier one, may write.
  std::vector<std::filesystem::path> exposed() const;

  /// Keeps an agent's login in step with that of other runs.
  void serve(ipc::Loop& loop);

  /// What serve(), sweep() and the destructor need once the supervisor is confined.
  std::vector<policy::PathGrant> grants() const;

  /// For when nothing runs in the sandbox any more. Returns warnings, not yet escaped.
  std::vector<std::string> sweep();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace supervisor
