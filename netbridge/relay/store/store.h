#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "netbridge/relay/relay_id.h"
#include "netbridge/relay/store/credentials.h"
#include "netbridge/relay/store/database.h"
#include "netbridge/relay/store/lockouts.h"
#include "policy/state.h"

namespace netbridge::relay {

struct Terms {
  std::string_view mode() const { return supervised ? "supervised" : "standard"; }

  bool supervised = true;
  bool read = true;
  bool write = false;
};

/// sqlite_schema.cpp explains the fields.
struct SessionRow {
  int64_t number = 0;
  std::string id;
  std::string job;
  policy::State state = policy::State::Pending;
  bool paused = false;
  Terms terms;
  std::optional<Terms> stated;
  int64_t createdMs = 0;
  int64_t updatedMs = 0;
  int64_t activatedMs = 0;
  int64_t refused = 0;
  std::string attestation;
  std::string logId;
};

struct NewSession {
  /// What the buyer runs, in the project, to join a relay at `url`.
  std::string command(std::string_view url) const;

  SessionRow row;
  std::string uid;
  std::string agentToken;
};

struct CallRecord {
  int64_t session = 0;
  int64_t timeMs = 0;
  std::string operation;
  std::string path;
  std::string hash;
  int64_t size = 0;
  double score = 0;
  std::string blockReason;
};

struct Counts {
  void add(std::string_view operation, bool isBlocked, int64_t calls = 1);

  int64_t reads = 0;
  int64_t writes = 0;
  int64_t served = 0;
  int64_t blocked = 0;
  int64_t listings = 0;
};

struct Checkpoint {
  int64_t seq = 0;
  std::string headHash;
  Counts counts;
  int64_t session = 0;
};

/// What a holder needs of a session, beside its row.
struct History {
  Counts counts;
  std::vector<std::string> keys;
  /// The one that covers most.
  std::optional<Checkpoint> checkpoint;
  /// When the calls ended that may still count toward its rate limit, oldest first.
  std::vector<int64_t> latestCallsMs;
};

/// How long an ended session is kept.
struct Retention {
  /// 0 is for ever.
  std::chrono::seconds time{};
  /// By the operator. Only then does it apply to the sessions of a relay that removed nothing.
  bool isChosen = false;
};

/// How long a session waits for its buyer to come.
constexpr std::chrono::milliseconds kUnusedLifetime = std::chrono::hours(24);

constexpr std::string_view kAbortedByOperator = "aborted by the operator";

/// Letters, digits, `-`, `_` and `.`, up to 128 of them.
bool isJobId(std::string_view text);

RelayId newRelayId();

/// All that relays keep. Each change is committed when its method returns, so a relay that serves
/// calls these only through its StoreThread.
///
/// A live session has at most one *holder*: the relay that has it in memory, and alone changes it.
/// The virtual methods, which say who that is, are all that a store for many relays adds.
class Store {
 public:
  virtual ~Store() = default;

  /// The clock of all who share the store. Any thread may ask.
  virtual int64_t nowMs() const = 0;
  /// Begins to serve under that ID.
  virtual void enrol(RelayId self, int64_t nowMs) = 0;
  /// The other relays that serve. Lets go of the sessions of those that have gone.
  virtual std::vector<RelayId> others(int64_t nowMs) = 0;
  /// Another relay that serves, or else kNobody. Empty if the session has ended.
  virtual std::optional<RelayId> otherHolder(int64_t number, int64_t nowMs) = 0;
  /// The same, but with kNobody this relay is the holder now.
  virtual std::optional<RelayId> take(int64_t number, int64_t nowMs) = 0;
  /// Its buyer and agents count as having left, and the next relay that needs it takes it.
  virtual void letGo(int64_t number, int64_t nowMs) = 0;
  /// Sessions without a holder, whose buyer has been away since `leftMs` or may soon have been.
  virtual std::vector<int64_t> unattendedSessions(int64_t leftMs) = 0;

  Database& database() { return *database_; }
  Credentials& credentials() { return credentials_; }
  Lockouts& lockouts() { return lockouts_; }

  /// Empty while the job has a live session.
  std::optional<NewSession> createSession(std::string_view job, const Terms& terms, int64_t nowMs);
  SessionRow session(int64_t number);
  std::optional<SessionRow> latestSession(std::string_view job);
  /// Oldest first.
  std::vector<int64_t> liveSessions();
  std::vector<int64_t> allSessions();
  /// Those whose buyer has not come in time.
  std::vector<int64_t> unusedSessions(int64_t nowMs);

  void askToAbort(int64_t number);
  std::vector<int64_t> sessionsToAbort();
  /// Only for a session that no other relay holds.
  void abort(SessionRow row, int64_t nowMs);
  /// Removes all about a few of the sessions whose time is up, so that no call waits long.
  void pruneSome(const Retention& retention, int64_t nowMs);

  /// In a final state, its credentials die with it.
  void save(const SessionRow& row);

  void addCalls(const std::vector<CallRecord>& calls);
  void addKey(int64_t session, std::string_view key);
  void addCheckpoints(const std::vector<Checkpoint>& checkpoints);

  /// Not for a session that this relay holds, which has them in memory.
  virtual Counts counts(const SessionRow& row);
  History history(const SessionRow& row);
  std::vector<CallRecord> recentBlocked(int64_t session);

 protected:
  explicit Store(std::unique_ptr<Database> database) : database_(std::move(database)) {}

  /// Runs in the transaction that has removed some calls.
  virtual void notePruned() {}

 private:
  std::unique_ptr<Database> database_;
  Credentials credentials_{*database_};
  Lockouts lockouts_{*database_};
};

}  // namespace netbridge::relay
