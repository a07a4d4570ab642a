#pragma once

// The one way in which a project changes: journal, intent, commit, settle, log.

#include <sys/stat.h>

#include <deque>
#include <functional>
#include <optional>
#include <set>

#include "policy/relative_path.h"
#include "supervisor/helpers/committer_client.h"
#include "supervisor/record/change_log.h"
#include "supervisor/record/journal.h"

namespace supervisor {

/// The log's detail on a change that the buyer has answered in `jailbox web`.
constexpr std::string_view kFromPage = "answered on the web page";

/// A change that has been cleared, wherever it came from.
struct Proposal {
  /// With the summary that the change itself gives, as approved by the buyer.
  static Proposal of(ipc::Change::Reader change, std::string_view tool);

  /// Which step of the session's journal a proposal takes back; see journal.capnp.
  struct Step {
    uint64_t id;
    uint64_t known;
  };

  ipc::Change::Reader change;
  Summary summary;
  /// What the new mode is narrowed to.
  uint16_t modeMask = ALLPERMS;
  /// If set, the journal gets this in place of the change, which it has already.
  std::optional<Step> takesBack;
};

/// What became of a proposal.
struct Fate {
  /// As it was logged.
  Summary summary;
  /// Empty if it landed.
  std::optional<policy::Refusal> refusal;
  /// What the buyer must be told besides; mostly empty.
  std::string note;
};

/// Lands one batch of any size, in order. Proposals that do not touch each other go to the disk
/// together, behind one sync of the journal and the log. One that touches a refused one is refused.
class Landing {
 public:
  using OnFate = std::function<void(const Fate&)>;

  struct Parts {
    Committer& committer;
    ChangeLog& log;
    Journal& journal;
  };

  explicit Landing(const Parts& parts) : parts_(parts) {}

  /// Copies the proposal, and may land earlier ones. `onFate` runs once its fate is in the log.
  void add(const Proposal& proposal, OnFate onFate);

  /// Lands all that was added. If this or add() throws, a change may have landed without a fate, as
  /// after a crash: its intent stays open in the journal, for settleOpenIntents().
  void flush();

  /// Until then, no failure can have changed the project.
  bool hasReachedCommitter() const { return reachedCommitter_; }

  /// Whether a proposal at, above or below one of these paths was refused.
  bool hasRefused(const std::vector<policy::RelativePath>& paths) const {
    return refused_.touches(paths);
  }

 private:
  struct Member {
    ipc::Change::Builder change() { return message.getRoot<ipc::Change>(); }

    capnp::MallocMessageBuilder message;
    Summary summary;
    std::optional<Proposal::Step> takesBack;
    std::vector<policy::RelativePath> paths;
    OnFate onFate;
    Committer::Outcome outcome;
  };

  /// Paths, each with all above and below it.
  class Region {
   public:
    void add(const std::vector<policy::RelativePath>& paths);
    bool touches(const std::vector<policy::RelativePath>& paths) const;

   private:
    std::set<std::string, std::less<>> paths_;
  };

  bool journal(Member& member);
  void keepAttributes(Member& member);
  void commit(const std::vector<Member*>& members);
  bool settle(Member& member);
  void conclude(const std::vector<Member*>& members);

  Parts parts_;
  std::deque<Member> round_;
  size_t roundBytes_ = 0;
  Region inRound_;
  Region refused_;
  bool reachedCommitter_ = false;
};

}  // namespace supervisor
