#include "policy/scan/cues.h"

#include <hs.h>

#include <climits>
#include <exception>
#include <memory>
#include <stdexcept>
#include <string>

namespace policy::secret {
namespace {

using Database = std::unique_ptr<hs_database_t, decltype(&hs_free_database)>;
using Scratch = std::unique_ptr<hs_scratch_t, decltype(&hs_free_scratch)>;

void require(hs_error_t status) {
  if (status == HS_SUCCESS) return;
  if (status == HS_NOMEM) throw std::bad_alloc();
  if (status == HS_ARCH_ERROR) {
    throw std::runtime_error("cannot scan for secrets: this processor is too old for libhs");
  }
  if (status == HS_DB_VERSION_ERROR) {
    throw std::runtime_error("cannot scan for secrets: libhs has changed, so rebuild Jailbox");
  }
  throw std::runtime_error("cannot scan for secrets: libhs error " + std::to_string(status));
}

Database load() {
  require(hs_valid_platform());
  hs_database_t* database = nullptr;
  require(hs_deserialize_database(kCompiledCues.data(), kCompiledCues.size(), &database));
  return {database, hs_free_database};
}

Scratch makeScratch(const Database& database) {
  hs_scratch_t* scratch = nullptr;
  require(hs_alloc_scratch(database.get(), &scratch));
  return {scratch, hs_free_scratch};
}

struct Call {
  const CueHandler& handle;
  /// An exception must not unwind through libhs, which is C.
  std::exception_ptr failure;
};

int onMatch(unsigned rule, unsigned long long begin, unsigned long long end, unsigned /*flags*/,
            void* context) {
  Call& call = *static_cast<Call*>(context);
  try {
    call.handle(rule, {begin, end});
    return 0;
  } catch (...) {
    call.failure = std::current_exception();
    return 1;
  }
}

}  // namespace

void findCues(std::string_view text, const CueHandler& handle) {
  if (text.empty()) return;
  if (text.size() > UINT_MAX) throw std::length_error("cannot scan 4 GiB or more for secrets");
  static const Database database = load();
  thread_local const Scratch scratch = makeScratch(database);
  Call call{handle};
  const hs_error_t status = hs_scan(database.get(), text.data(), static_cast<unsigned>(text.size()),
                                    0, scratch.get(), onMatch, &call);
  if (call.failure) std::rethrow_exception(call.failure);
  require(status);
}

}  // namespace policy::secret
