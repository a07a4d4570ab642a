#pragma once

// Finds the tokens that registries' addresses have left in a package cache.

#include <set>
#include <string_view>

#include "supervisor/record/paths.h"
#include "supervisor/run/view/cache_table.h"

namespace supervisor {

/// Whether an address in the text has a user, a query, a variable or a random word.
bool hasTokenInAddress(std::string_view text);

/// Those of the records in `cache` that may hold a token. The answer is kept in the state folder,
/// so that each file is read once.
std::set<Path> recordsWithTokens(const AddressRecords& records, const Path& cache);

}  // namespace supervisor
