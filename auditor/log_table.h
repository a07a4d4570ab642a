#pragma once

#include <string>

#include "auditor/entry_json.h"

namespace auditor {

/// Lays out entries for a person, one at a time. An entry may hold anything; the result is safe for
/// a terminal.
class LogTable {
 public:
  /// One or more whole lines.
  std::string render(const Json& entry);

 private:
  std::string date_;
};

}  // namespace auditor
