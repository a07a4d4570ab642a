#pragma once

#include "fsworker/git/sieve.h"

namespace fsworker::git {

/// The project's side of a start: it finds what the stage should get, and puts that on offer.
class Start {
 public:
  explicit Start(const Site& site) : site_(site) {}

  void survey(ipc::GitSurvey::Builder survey);

  /// What the survey has found. Without a repository, the settings are the user's.
  const Repository* top() const { return top_ ? &top_->repository : nullptr; }
  const Config& config() const { return top_ ? top_->repository.config : usersConfig_.value(); }

  /// Adds what these repositories below the top track.
  void addTracked(const Words& nested, ipc::GitSurvey::Builder survey) const;

  /// The part of offer() that takes long, and need not wait for the files.
  void packAhead();

  void offer(ipc::ToGit::Offer::Reader request, ipc::FromGit::Offered::Builder reply);

  void confirm(const Words& followed) const;

  bool hasHeadMoved() const;

 private:
  struct Checkout {
    Repository repository;
    Tips tips;
    /// Relative to the work tree, each ended by a NUL.
    std::string tracked;
  };

  std::optional<Checkout> open(const std::string& name);
  bool offerOne(const Checkout& checkout, const Words& absent, const Words& replaced);
  void forgetHidden(const Words& absent) const;
  void note(const std::string& name, const std::exception& error);

  const Site& site_;
  std::optional<Checkout> top_;
  std::optional<Config> usersConfig_;
  std::optional<HistorySieve> topSieve_;
  Words offered_;
  Words notes_;
};

}  // namespace fsworker::git
