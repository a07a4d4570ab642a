#include "netbridge/relay/store/store.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "netbridge/relay/rate_limit.h"

namespace netbridge::relay {
namespace {

using policy::State;

constexpr int64_t kPrunedAtOnce = 16;

const Insertion kOfCalls{
    8, "INSERT INTO calls VALUES (NULL, $1, $2, $3, $4, $5, $6, $7, $8)",
    "INSERT INTO calls (session, time, operation, path, hash, size, score, block_reason) "
    "SELECT unnest($1::bigint[]), unnest($2::bigint[]), unnest($3::text[]), unnest($4::text[]), "
    "unnest($5::text[]), unnest($6::bigint[]), unnest($7::float8[]), unnest($8::text[])"};

// What the buyer has once said of an entry stands.
const Insertion kOfCheckpoints{
    7, "INSERT INTO checkpoints VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING",
    "INSERT INTO checkpoints SELECT * FROM unnest($1::bigint[], $2::bigint[], $3::text[], "
    "$4::bigint[], $5::bigint[], $6::bigint[], $7::bigint[]) ON CONFLICT DO NOTHING"};

State stateNamed(std::string_view text) {
  using enum State;
  for (const State state : {Pending, Active, Paused, Disconnected, Completed, Aborted}) {
    if (name(state) == text) return state;
  }
  throw std::runtime_error("the relay's database names an unknown state");
}

}  // namespace

void Counts::add(std::string_view operation, bool isBlocked, int64_t calls) {
  (isBlocked ? blocked : served) += calls;
  if (isBlocked) return;
  if (operation == "read") reads += calls;
  if (operation == "write") writes += calls;
  if (operation == "list_dir") listings += calls;
}

std::string NewSession::command(std::string_view url) const {
  return fmt::format("jailbox . --uid {} --relay {}{}{}", uid, url,
                     row.terms.write ? " --write" : "", row.terms.supervised ? "" : " --standard");
}

bool isJobId(std::string_view text) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.';
  };
  return !text.empty() && text.size() <= 128 && text[0] != '.' && std::ranges::all_of(text, plain);
}

RelayId newRelayId() {
  return static_cast<RelayId>(std::stoull(randomToken(8), nullptr, 16) >> 1 | 1);
}

std::optional<NewSession> Store::createSession(std::string_view job, const Terms& terms,
                                               int64_t nowMs) {
  // No relay has a timer for one that nobody has asked about.
  if (auto old = latestSession(job);
      old && old->state == State::Pending && nowMs - old->createdMs > kUnusedLifetime.count()) {
    abort(*old, nowMs);
  }
  std::optional<NewSession> made;
  database_->transaction([&] {
    // An index allows one live session a job, also when two relays try at once.
    Rows added = database_->query(
        "INSERT INTO sessions (id, job, state, supervised, may_read, may_write, created, updated, "
        "inherited, calls_after) VALUES ($1, $2, 'pending', $3, $4, $5, $6, $6, FALSE, "
        "(SELECT coalesce(max(number), 0) FROM calls)) ON CONFLICT DO NOTHING RETURNING number"_sql,
        randomToken(), job, terms.supervised, terms.read, terms.write, nowMs);
    made.reset();
    if (!added.next()) return;
    const int64_t number = added.integer(0);
    made = {session(number), credentials_.issue(Role::Uid, number, nowMs),
            credentials_.issue(Role::Agent, number, nowMs)};
  });
  return made;
}

SessionRow Store::session(int64_t number) {
  Rows row = database_->query(
      "SELECT id, job, state, paused, supervised, may_read, may_write, stated_supervised, "
      "stated_write, created, updated, activated, refused, attestation, log_id "
      "FROM sessions WHERE number = $1"_sql,
      number);
  // Another relay has just pruned it.
  if (!row.next()) return {.number = number, .state = State::Aborted};
  return {
      .number = number,
      .id = row.text(0),
      .job = row.text(1),
      .state = stateNamed(row.text(2)),
      .paused = row.flag(3),
      .terms = {row.flag(4), row.flag(5), row.flag(6)},
      .stated =
          row.integer(7) < 0 ? std::nullopt : std::optional(Terms{row.flag(7), true, row.flag(8)}),
      .createdMs = row.integer(9),
      .updatedMs = row.integer(10),
      .activatedMs = row.integer(11),
      .refused = row.integer(12),
      .attestation = row.text(13),
      .logId = row.text(14),
  };
}

std::optional<SessionRow> Store::latestSession(std::string_view job) {
  Rows rows = database_->query(
      "SELECT number FROM sessions WHERE job = $1 ORDER BY number DESC LIMIT 1"_sql, job);
  return rows.next() ? std::optional(session(rows.integer(0))) : std::nullopt;
}

std::vector<int64_t> Store::liveSessions() {
  const auto& sql = "SELECT number FROM sessions WHERE state NOT IN ('completed', 'aborted')"_sql;
  std::vector<int64_t> numbers = database_->query(sql).integers();
  std::ranges::sort(numbers);
  return numbers;
}

std::vector<int64_t> Store::allSessions() {
  return database_->query("SELECT number FROM sessions ORDER BY number"_sql).integers();
}

std::vector<int64_t> Store::unusedSessions(int64_t nowMs) {
  const auto& sql = "SELECT number FROM sessions WHERE state = 'pending' AND created < $1"_sql;
  return database_->query(sql, nowMs - kUnusedLifetime.count()).integers();
}

void Store::askToAbort(int64_t number) {
  database_->query("UPDATE sessions SET abort_wanted = TRUE WHERE number = $1"_sql, number);
}

std::vector<int64_t> Store::sessionsToAbort() {
  const auto& sql =
      "SELECT number FROM sessions WHERE abort_wanted AND state NOT IN ('completed', 'aborted')"_sql;
  return database_->query(sql).integers();
}

void Store::abort(SessionRow row, int64_t nowMs) {
  row.state = State::Aborted;
  row.updatedMs = nowMs;
  save(row);
}

void Store::pruneSome(const Retention& retention, int64_t nowMs) {
  if (retention.time.count() == 0) return;
  const auto& sql =
      "SELECT number FROM sessions WHERE state IN ('completed', 'aborted') "
      "AND inherited IN (FALSE, $1) AND updated < $2 LIMIT $3"_sql;
  const int64_t before = nowMs - std::chrono::milliseconds(retention.time).count();
  const std::vector<int64_t> old =
      database_->query(sql, retention.isChosen, before, kPrunedAtOnce).integers();
  if (old.empty()) return;
  database_->transaction([&] {
    for (const int64_t number : old) {
      database_->query(
          "DELETE FROM calls WHERE session = $1 "
          "AND number > (SELECT calls_after FROM sessions WHERE number = $1) "
          "AND number <= (SELECT calls_up_to FROM sessions WHERE number = $1)"_sql,
          number);
      // Another relay may have added one as the session ended.
      credentials_.revokeAll(number);
      database_->query("DELETE FROM session_keys WHERE session = $1"_sql, number);
      database_->query("DELETE FROM checkpoints WHERE session = $1"_sql, number);
      database_->query("DELETE FROM sessions WHERE number = $1"_sql, number);
    }
    notePruned();
  });
}

void Store::save(const SessionRow& row) {
  const auto stated = [&](bool Terms::*term) {
    return row.stated ? int64_t{*row.stated.*term} : -1;
  };
  database_->transaction([&] {
    database_->query(
        "UPDATE sessions SET state = $1, paused = $2, stated_supervised = $3, stated_write = $4, "
        "updated = $5, activated = $6, refused = $7, attestation = $8, log_id = $9 "
        "WHERE number = $10 AND state != 'completed' AND state != 'aborted'"_sql,
        name(row.state), row.paused, stated(&Terms::supervised), stated(&Terms::write),
        row.updatedMs, row.activatedMs, row.refused, row.attestation, row.logId, row.number);
    if (!isFinal(row.state)) return;
    credentials_.revokeAll(row.number);
    database_->query(
        "UPDATE sessions SET calls_up_to = (SELECT coalesce(max(number), 0) FROM calls) "
        "WHERE number = $1"_sql,
        row.number);
  });
}

void Store::addCalls(const std::vector<CallRecord>& calls) {
  std::vector<Value> cells;
  for (const CallRecord& call : calls) {
    cells.insert(cells.end(), {call.session, call.timeMs, call.operation, call.path, call.hash,
                               call.size, call.score, call.blockReason});
  }
  database_->insert(kOfCalls, cells);
}

void Store::addKey(int64_t session, std::string_view key) {
  database_->query(
      "INSERT INTO session_keys (session, key) VALUES ($1, $2) ON CONFLICT DO NOTHING"_sql, session,
      key);
}

void Store::addCheckpoints(const std::vector<Checkpoint>& checkpoints) {
  std::vector<Value> cells;
  for (const auto& [seq, headHash, counted, number] : checkpoints) {
    cells.insert(cells.end(), {number, seq, headHash, counted.reads, counted.writes, counted.served,
                               counted.blocked});
  }
  database_->insert(kOfCheckpoints, cells);
}

Counts Store::counts(const SessionRow& row) {
  Counts counts;
  Rows rows = database_->query(
      "SELECT operation, block_reason != '', count(*) FROM calls WHERE session = $1 "
      "AND number > (SELECT calls_after FROM sessions WHERE number = $1) "
      "AND number <= (SELECT calls_up_to FROM sessions WHERE number = $1) GROUP BY 1, 2"_sql,
      row.number);
  while (rows.next()) counts.add(rows.text(0), rows.flag(1), rows.integer(2));
  return counts;
}

History Store::history(const SessionRow& row) {
  History history{counts(row)};
  Rows keys = database_->query("SELECT key FROM session_keys WHERE session = $1 ORDER BY rowid"_sql,
                               row.number);
  while (keys.next()) history.keys.push_back(keys.text(0));
  const auto& latestCalls =
      "SELECT time FROM calls WHERE session = $1 "
      "AND number > (SELECT calls_after FROM sessions WHERE number = $1) "
      "ORDER BY number DESC LIMIT $2"_sql;
  history.latestCallsMs =
      database_->query(latestCalls, row.number, int64_t{RateLimit::kInAMinute}).integers();
  std::ranges::sort(history.latestCallsMs);
  Rows last = database_->query(
      "SELECT seq, head_hash, files_read, files_written, served, blocked FROM checkpoints "
      "WHERE session = $1 ORDER BY seq DESC LIMIT 1"_sql,
      row.number);
  if (!last.next()) return history;
  history.checkpoint = {last.integer(0),
                        last.text(1),
                        {last.integer(2), last.integer(3), last.integer(4), last.integer(5)}};
  return history;
}

std::vector<CallRecord> Store::recentBlocked(int64_t session) {
  std::vector<CallRecord> calls;
  Rows rows = database_->query(
      "SELECT time, operation, path, hash, size, score, block_reason FROM calls "
      "WHERE session = $1 AND block_reason != '' ORDER BY number DESC LIMIT 10"_sql,
      session);
  while (rows.next()) {
    calls.push_back({session, rows.integer(0), rows.text(1), rows.text(2), rows.text(3),
                     rows.integer(4), rows.real(5), rows.text(6)});
  }
  return calls;
}

}  // namespace netbridge::relay
