#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "supervisor/record/paths.h"
#include "supervisor/settings/preset.h"

namespace supervisor {

/// Keeps an agent's login the same in the homes of all projects, also while they are in use: a
/// refresh token works only once. A mount would not do, since agents replace such a file, remove it
/// to log out, and fail on an empty one. The first account that is shared stays the only one, or an
/// agent could have the other projects talk to its own.
class Login {
 public:
  /// Brings the shared login into `home`, unless that has a renewal which no run has passed on.
  Login(const Preset& preset, Path home);

  bool exists() const;
  /// Where the shared files are kept.
  const Path& folder() const { return folder_; }
  /// All that exchange() writes to.
  std::vector<Path> folders() const { return {home_, folder_, agreements_}; }
  /// Passes on a change on either side. Returns why that failed, or nothing.
  std::string exchange();

 private:
  /// One file of the login. Empty bytes stand for none.
  struct Sides {
    /// Of what both sides held last.
    std::string agreedDigest;
    std::string own;
    std::string shared;

    bool ownIsNew() const;
    bool sharedIsNew() const;
  };

  Sides look(const Path& place) const;
  ipc::Fd takeTurn() const;
  /// Why the home's login must stay there, or nothing.
  std::string objectionTo(const Path& place, const std::string& login) const;
  bool hasLostRace(const Sides& sides) const;
  /// Returns the objection to what the home has, if any.
  std::string exchange(const Path& place);
  void share(const Path& place, const std::string& bytes) const;
  void bring(const Path& place, const Sides& sides) const;

  const Preset& preset_;
  Path folder_;
  Path home_;
  /// On disk, as a run can be killed, and two can have one home.
  Path agreements_;
  /// Until then, the agent may still be hearing that another run has spent its refresh token.
  std::chrono::steady_clock::time_point racingUntil_;
};

/// Lets the browser reach the agent's callback, while there is somebody to log in and no login.
void publishLoginPort(RunSettings& run);

}  // namespace supervisor
