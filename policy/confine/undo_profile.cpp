#include "policy/confine/profiles.h"

namespace policy {
namespace {

constexpr Grant kReadJournal[] = {
    {"lseek", "go back to the bytes of one change"},
};

}  // namespace

Profile undoProfile(std::vector<PathGrant> sessionFolders) {
  Profile profile = supervisorProfile(std::move(sessionFolders));
  profile.syscalls.emplace_back(kReadJournal);
  return profile;
}

}  // namespace policy
