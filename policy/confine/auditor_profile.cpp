#include <fcntl.h>
#include <sys/mman.h>

#include "policy/confine/common_grants.h"
#include "policy/confine/profiles.h"

namespace policy {
namespace {

constexpr uint64_t kMemory = uint64_t{128} << 20;

// Nothing here opens, truncates or seeks, or takes O_APPEND off: what is written stays written.
constexpr Grant kAppendToLog[] = {
    {"fstat", "check that the log has the size that it should"},
    {"fcntl", "check that the log is open for appending", intArgument(1, F_GETFL)},
    {"fdatasync", "make entries durable"},
};

constexpr Grant kReleaseKey[] = {
    {"munlock", "give back the key's page, once wiped"},
    {"madvise", "give back the key's page, once wiped", intArgument(2, MADV_DODUMP)},
};

}  // namespace

Profile auditorProfile() {
  return {.syscalls = {kUseChannel, kAppendToLog, kReleaseKey}, .memory = kMemory};
}

Profile logReaderProfile() {
  return {.memory = kMemory};
}

}  // namespace policy
