#include "netbridge/relay/lockouts.h"

#include <arpa/inet.h>
#include <fmt/format.h>

#include <chrono>
#include <vector>

#include "ipc/digest.h"

namespace netbridge::relay {
namespace {

using namespace std::chrono_literals;

struct Subject {
  std::string name;
  int64_t failuresAllowed;
  /// Failures are also forgotten after this long without another.
  std::chrono::milliseconds lock;
};

// One IPv6 customer has a whole /64 to choose from.
std::string networkOf(std::string_view address) {
  in6_addr parsed{};
  if (inet_pton(AF_INET6, std::string(address).c_str(), &parsed) != 1 ||
      IN6_IS_ADDR_V4MAPPED(&parsed)) {
    return std::string(address);
  }
  return fmt::format("{:02x}/64", fmt::join(parsed.s6_addr, parsed.s6_addr + 8, ""));
}

std::vector<Subject> subjectsOf(const Attempt& attempt) {
  std::vector<Subject> subjects = {{networkOf(attempt.address), 5, 15min}};
  if (!attempt.uid.empty()) subjects.push_back({ipc::sha256Hex(attempt.uid), 10, 30min});
  return subjects;
}

int64_t countRows(Database& database) {
  Rows rows = database.query("SELECT count(*) FROM failures");
  return rows.next() ? rows.integer(0) : 0;
}

}  // namespace

Lockouts::Lockouts(Database& database, int64_t maxRows)
    : database_(database), maxRows_(maxRows), rows_(countRows(database)) {}

bool Lockouts::bars(const Attempt& attempt) {
  for (const Subject& subject : subjectsOf(attempt)) {
    const char* sql = "SELECT 1 FROM failures WHERE subject = ? AND locked AND expires > ?";
    if (database_.query(sql, subject.name, attempt.nowMs).next()) return true;
  }
  return false;
}

void Lockouts::noteFailure(const Attempt& attempt) {
  database_.transaction([&] {
    for (const Subject& subject : subjectsOf(attempt)) {
      makeRoom(attempt.nowMs);
      database_.run("DELETE FROM failures WHERE subject = ? AND expires <= ?", subject.name,
                    attempt.nowMs);
      database_.run(
          "INSERT INTO failures VALUES (?1, 1, 0, ?2) ON CONFLICT DO UPDATE "
          "SET count = count + 1, locked = count + 1 >= ?3, expires = ?2",
          subject.name, attempt.nowMs + subject.lock.count(), subject.failuresAllowed);
      ++rows_;
    }
  });
}

void Lockouts::noteSuccess(const Attempt& attempt) {
  for (const Subject& subject : subjectsOf(attempt)) {
    database_.run("DELETE FROM failures WHERE subject = ?", subject.name);
  }
}

// A tenth at a time, and locks last of all, so that a flood of single failures frees nobody.
void Lockouts::makeRoom(int64_t nowMs) {
  if (rows_ < maxRows_) return;
  database_.run("DELETE FROM failures WHERE expires <= ?", nowMs);
  database_.run(
      "DELETE FROM failures WHERE subject IN (SELECT subject FROM failures "
      "ORDER BY locked DESC, expires DESC LIMIT -1 OFFSET ?)",
      maxRows_ - 1 - maxRows_ / 10);
  rows_ = countRows(database_);
}

}  // namespace netbridge::relay
