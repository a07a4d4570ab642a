#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "supervisor/record/paths.h"
#include "supervisor/settings/preset.h"

namespace supervisor {

/// Keeps an agent's login the same in the homes of all projects, also while they are in use: a
/// refresh token works only once. A mount would not do, since agents replace such a file, remove it
/// to log out, and fail on an empty one.
///
/// Nothing in such a file tells a renewal from a stranger's tokens, with which the other projects
/// would talk to the stranger's account. So a change reaches them only once the user has accepted
/// it, or trusts the project that it comes from. The first login of all is taken for the user's.
class Login {
 public:
  /// Brings the shared login into `home`, unless that has a renewal which no run has passed on. On
  /// a terminal, it asks about a change that waits.
  Login(const Preset& preset, Path home, Path project);

  bool exists() const;
  /// Why this project began without the shared login, and how it gets that. Else nothing.
  const std::string& caveat() const { return caveat_; }
  /// Whether this run's login was the first, and so was shared unasked.
  bool hasMadeFirst() const { return hasMadeFirst_; }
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
    /// The project that has written `shared`. Empty once that is accepted, and unset before the
    /// first login.
    std::optional<std::string> writer;
    /// Of the login that the user has declined here, until both sides agree again.
    std::string refusedDigest;

    bool ownIsNew() const;
    bool sharedIsNew() const;
  };

  Sides look(const Path& place) const;
  ipc::Fd takeTurn() const;
  /// Why the home's login must stay there, or nothing.
  std::string objectionTo(const Path& place, const std::string& login) const;
  bool isWithheld(const Sides& sides) const;
  bool awaitsAnswer(const Sides& sides) const;
  std::string howToAccept(const Sides& sides) const;
  std::string caveatOf(const Path& place, const Sides& sides) const;
  void ask(const Path& place) const;
  bool isTrustedRenewal(const Path& place, const Sides& sides) const;
  void accept(const Path& place, const std::string& login) const;
  bool hasLostRace(const Sides& sides) const;
  /// Returns the objection to what the home has, if any.
  std::string exchange(const Path& place);
  void share(const Path& place, const std::string& bytes, bool isAccepted) const;
  void bring(const Path& place, const Sides& sides) const;
  void agree(const Path& place, const std::string& bytes) const;

  const Preset& preset_;
  Path folder_;
  Path home_;
  Path project_;
  /// On disk, as a run can be killed, and two can have one home.
  Path agreements_;
  /// Until then, the agent may still be hearing that another run has spent its refresh token.
  std::chrono::steady_clock::time_point racingUntil_;
  /// The agent began with neither a key nor a login, so the user had to make one.
  bool expectsFirst_ = false;
  bool hasMadeFirst_ = false;
  std::string caveat_;
};

/// Lets the browser reach the agent's callback, while there is somebody to log in and no login.
void publishLoginPort(RunSettings& run);

}  // namespace supervisor
