#pragma once

#include <string>
#include <string_view>

#include "netbridge/relay/database.h"

namespace netbridge::relay {

/// Who is trying to get in.
struct Attempt {
  std::string_view address;
  /// Empty unless a UID was shown.
  std::string_view uid;
  int64_t nowMs;
};

/// 5 failures lock an address for 15 minutes, and 10 lock a UID for 30.
class Lockouts {
 public:
  explicit Lockouts(Database& database, int64_t maxRows = 100'000);

  bool bars(const Attempt& attempt);
  void noteFailure(const Attempt& attempt);
  void noteSuccess(const Attempt& attempt);

 private:
  void makeRoom(int64_t nowMs);

  Database& database_;
  int64_t maxRows_;
  /// Never less than there are.
  int64_t rows_ = 0;
};

}  // namespace netbridge::relay
