#pragma once

#include <optional>
#include <set>

#include "fsworker/committer/order.h"
#include "policy/refusal.h"

namespace fsworker {

/// What became of a change.
struct Outcome {
  void noteKept(const Place& place, std::string_view name);
  void writeTo(ipc::FromCommitter::Outcome::Builder field) const;

  bool landed = false;
  std::optional<policy::Refusal> refusal;
  std::string note;
};

/// One change on its way to the disk. A batch takes all its changes through each step in turn, so
/// that the disk is waited for once.
class Commit {
 public:
  using SyncedFolders = std::set<std::pair<dev_t, ino_t>>;

  /// Checks the change, and writes its new bytes under the temporary name.
  Commit(const Site& site, ipc::Change::Reader change, Outcome& outcome);
  Commit(const Commit&) = delete;

  /// Only a head start: syncBytes() waits for it, and hears of any failure.
  void startSync() const;
  void syncBytes();
  void takeName();
  void syncNames(SyncedFolders& synced) const;
  void confirm();

  /// Whether the project may have changed, so that only `settle` can tell what a failure left.
  bool isUnderWay() const { return underWay_; }

  bool madeFolders() const { return !order_.place.missingFolders.empty(); }

  /// Gives up the room that the new bytes take.
  void dropTemp();

 private:
  /// Goes with this object, unless it is released.
  class Temp {
   public:
    explicit Temp(Slot slot) : slot_(std::move(slot)) {}
    Temp(const Temp&) = delete;
    ~Temp();

    void release() { released_ = true; }

   private:
    Slot slot_;
    bool released_ = false;
  };

  Slot slot() const { return parents_->slot(); }
  Slot tempSlot() const { return slot().beside(tempNameFor(order_.place, change_)); }

  void writeTemp();
  bool inheritAttributes() const;
  void furnish(const ipc::Fd& node, mode_t mode);
  void create();
  void displace();
  void lookAtDisplaced();

  const Site& site_;
  ipc::Change::Reader change_;
  Outcome& outcome_;
  Order order_;
  std::optional<Parents> parents_;
  std::optional<Temp> temp_;
  /// That file, until it is synced.
  ipc::Fd unsynced_;
  bool underWay_ = false;
  bool displaced_ = false;
};

}  // namespace fsworker
