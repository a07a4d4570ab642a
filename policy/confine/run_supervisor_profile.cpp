#include <sys/ioctl.h>

#include <csignal>

#include "policy/confine/profiles.h"

namespace policy {
namespace {

constexpr Grant kLendTerminal[] = {
    {"ioctl", "drop input that was meant for the command", intArgument(1, TCFLSH)},
    {"kill", "stop its whole job at Ctrl-Z", intArgument(1, SIGTSTP)},
};

constexpr Grant kAwaitReview[] = {
    {"waitid", "wait for the process that asks about a stage"},
};

constexpr Grant kSweepFiles[] = {
    {"getdents64", "list a snapshot, to remove it"},
    {"fchmodat", "open up a folder that the sandbox locked"},
    {"syncfs", "make durable what the sandbox has added to the package caches"},
};

}  // namespace

Profile terminalClientProfile() {
  Profile profile = controlClientProfile();
  profile.syscalls.emplace_back(kLendTerminal);
  profile.syscalls.emplace_back(kAwaitReview);
  return profile;
}

Profile runSupervisorProfile(std::vector<PathGrant> ownFolders) {
  Profile profile = supervisorProfile(std::move(ownFolders));
  profile.syscalls.emplace_back(kLendTerminal);
  profile.syscalls.emplace_back(kSweepFiles);
  return profile;
}

}  // namespace policy
