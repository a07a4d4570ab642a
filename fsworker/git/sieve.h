#pragma once

#include "fsworker/git/refs.h"
#include "fsworker/git/repository.h"
#include "fsworker/git/twins.h"
#include "fsworker/veil/veil.h"

namespace fsworker::git {

/// Brings one repository's cached history up to date, and keeps secrets out of it: each version,
/// message and content of Git LFS in which the scanner finds one, each version of a file that has
/// had a secret's name, and each of a file that the stage has replaced or left out. Only what is
/// new is looked at, unless the rules have changed.
class HistorySieve {
 public:
  /// Does the part that takes long, and need not wait for the files. All three must outlive it.
  HistorySieve(const Site& site, const Repository& repository, const Tips& tips);

  /// The paths are the project's. Returns the twin of each object that is kept out.
  const Refs& finish(const Words& absent, const Words& replaced);

  /// Those of the work tree at which any version has a twin, each ended by a NUL.
  std::string twinnedPaths() const;

 private:
  using Suspects = std::map<std::string, Treatment>;

  Git makeBare() const;
  Git withTwins() const;
  void bringOriginalsBack();
  void listVersions(const std::string& revisions);
  void narrowToSubfolder();
  void scanVersions();
  std::string allTips() const;
  Ids twinned() const;
  bool notePaths(const Words& paths);
  Treatment treatmentOf(std::string_view path, bool isAtHead) const;
  Suspects suspects() const;
  void hideAll(const std::string& blob);
  void makeTwins(const Suspects& suspects);
  void siftLfsContent();
  void noteTwinnedPaths() const;

  const Site& site_;
  const Repository& repository_;
  const Tips& tips_;
  const Path cache_;
  const Treatments treatments_;
  Sifting sifting_;
  std::optional<Git> bare_;
  std::vector<Version> versions_;
  bool hasAllVersions_ = false;
  /// Those of the versions in which the scanner finds a secret.
  Ids found_;
  std::set<std::string, std::less<>> absent_;
  std::set<std::string, std::less<>> replaced_;
};

/// Empties each cache that a start has filled and not sifted.
void dropUnsifted(const Site& site);

}  // namespace fsworker::git
