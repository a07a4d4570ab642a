#include "supervisor/helpers/cgroup.h"

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "ipc/fd.h"
#include "supervisor/helpers/cgroup_site.h"
#include "tests/unit/support/scratch.h"

namespace supervisor {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr uint64_t kMebibyte = uint64_t{1024} * 1024;
constexpr uid_t kNobody = 65534;
const std::string kManager = "user.slice/user@1000.service";
const std::string kApps = kManager + "/app.slice";
const std::string kScope = kApps + "/terminal.scope";

// Plain files, laid out as systemd does it for a desktop's user.
class Desktop : public testing::Test {
 protected:
  Desktop() {
    fs::permissions(tree.path(), fs::perms(0755));
    add("user.slice", "cpu memory pids", false);
    add("user.slice/session.scope", "", false);
    add(kManager, "cpu memory pids", true);
    add(kApps, "memory pids", true);
    add(kScope, "", true);
    tree.write(kScope + "/cgroup.controllers", "memory pids\n");
    tree.write(kScope + "/cgroup.procs", fmt::format("1\n{}\n", getpid()));
  }

  ~Desktop() override {
    for (const auto& entry : fs::recursive_directory_iterator(tree.path())) {
      fs::permissions(entry, fs::perms::owner_all, fs::perm_options::add);
    }
  }

  void add(const std::string& name, const std::string& handedOn, bool users) {
    tree.write(name + "/cgroup.subtree_control", handedOn + "\n");
    tree.write(name + "/cgroup.procs", "");
    tree.write(name + "/memory.max", "max\n");
    tree.write(name + "/cpu.max", "max 100000\n");
    if (!users) {
      closed.push_back(tree / name);
      return;
    }
    fs::permissions(tree / name, fs::perms::all);
    fs::permissions(tree / name / "cgroup.procs", fs::perms::all);
  }

  std::vector<CgroupSite> sitesAsRoot(const std::string& own, const Resources& caps = {}) {
    return findCgroupSites(
        caps, fmt::format("0::/{}\n", own),
        fmt::format("30 1 0:26 / {} rw shared:9 - cgroup2 cgroup2 rw\n", tree.path().native()));
  }

  CgroupSite site(const std::string& own, const Resources& caps = {}) {
    for (const fs::path& folder : closed) fs::permissions(folder, fs::perms(0555));
    // access() judges by the real user.
    const bool root = geteuid() == 0;
    if (root) ipc::check(setreuid(kNobody, -1), "setreuid");
    const std::shared_ptr<void> restore(nullptr, [root](void*) {
      if (root) ipc::check(setreuid(0, -1), "setreuid");
    });
    return sitesAsRoot(own, caps).at(0);
  }

  auto refusal(const std::string& cause) {
    return ThrowsMessage<std::runtime_error>(HasSubstr(cause));
  }

  support::Scratch tree;
  std::vector<fs::path> closed;
};

TEST_F(Desktop, TheSiteIsTheNearestThatHandsOnEveryController) {
  EXPECT_EQ(site(kScope).folder, tree / kManager);
  EXPECT_TRUE(site(kScope).unified);
  EXPECT_FALSE(site(kScope).occupied);
  EXPECT_EQ(site(kScope, {.cpuPercent = 0}).folder, tree / kApps);
}

TEST_F(Desktop, ALoginOutsideTheUsersManagerHasNone) {
  EXPECT_THAT([&] { site("user.slice/session.scope"); }, refusal("is not delegated"));
}

TEST_F(Desktop, OneControllerThatIsNotDelegatedLeavesNone) {
  tree.write(kManager + "/cgroup.subtree_control", "cpuset memory pids\n");
  EXPECT_THAT([&] { site(kScope); }, refusal("hands on the controllers"));
}

TEST_F(Desktop, NoLimitIsLeftBehind) {
  for (const auto& [file, limit] : {std::pair{"memory.max", "1073741824"},
                                    {"memory.high", "1073741824"},
                                    {"memory.swap.max", "0"},
                                    {"cpu.max", "50000 100000"},
                                    {"io.max", "8:0 rbps=1000 wbps=max"},
                                    {"cpuset.cpus", "0"}}) {
    for (const std::string& folder : {kScope, kApps}) {
      tree.write(folder + "/" + file, limit);
      EXPECT_THAT([&] { site(kScope); }, refusal(folder + "/" + file));
      tree.write(folder + "/" + file, "");
    }
    // One above the site still binds.
    tree.write(kManager + "/" + file, limit);
    EXPECT_EQ(site(kScope).folder, tree / kManager);
  }
}

TEST_F(Desktop, ATighterCapOnTasksIsTakenAlong) {
  tree.write(kScope + "/pids.max", "4915\n");
  EXPECT_EQ(site(kScope).caps.tasks, 256);
  EXPECT_EQ(site(kScope, {.tasks = 0}).caps.tasks, 4915);
  tree.write(kApps + "/pids.max", "40\n");
  EXPECT_EQ(site(kScope).caps.tasks, 40);
}

TEST_F(Desktop, ADelegatedUnitIsUsedFromInsideByItsOnlyProcess) {
  tree.write(kScope + "/cgroup.controllers", "cpu memory pids\n");
  tree.write(kScope + "/cgroup.procs", fmt::format("{}\n", getpid()));
  EXPECT_FALSE(site(kScope).occupied);
  if (setxattr((tree / kScope).c_str(), "user.delegate", "1", 1, 0) < 0) GTEST_SKIP() << "no xattr";
  EXPECT_TRUE(site(kScope).occupied);
  EXPECT_EQ(site(kScope).folder, tree / kScope);
  tree.write(kScope + "/cgroup.procs", fmt::format("{}\n1\n", getpid()));
  EXPECT_EQ(site(kScope).folder, tree / kManager);
}

TEST_F(Desktop, WhoeverMayWriteEverywhereGoesBesideTheLogin) {
  EXPECT_EQ(sitesAsRoot("user.slice/session.scope").at(0).folder, tree / "user.slice");
}

TEST(CgroupV1, EachHierarchyGetsOneSiteBelowTheProcessesOwn) {
  const support::Scratch tree;
  tree.write("cpu/cpu.cfs_quota_us", "50000\n");
  tree.write("cpu/cpu.cfs_period_us", "100000\n");
  tree.write("cpu/job/cpu.cfs_quota_us", "-1\n");
  tree.write("cpu/job/cpu.cfs_period_us", "100000\n");
  tree.write("both/memory.use_hierarchy", "1\n");
  // The second mount shows only a part of its hierarchy, as in a container.
  const std::string mounts = fmt::format(
      "1 0 0:1 / {0}/cpu rw - cgroup cgroup rw,cpu,cpuacct\n"
      "2 0 0:2 /box {0}/both rw - cgroup cgroup rw,memory,pids\n",
      tree.path().native());
  const auto sites =
      findCgroupSites({}, "3:cpuset:/x\n2:cpu,cpuacct:/job\n1:memory,pids:/box\n0::/\n", mounts);
  ASSERT_EQ(sites.size(), 2);
  EXPECT_EQ(sites[0].folder, tree / "both");
  EXPECT_THAT(sites[0].caps, testing::FieldsAre(512 * kMebibyte, 0, 256));
  EXPECT_EQ(sites[1].folder, tree / "cpu/job");
  EXPECT_THAT(sites[1].caps, testing::FieldsAre(0, 50, 0));
  EXPECT_THROW(findCgroupSites({}, "2:cpu:/job\n1:memory,pids:/other\n", mounts),
               std::runtime_error);
}

// The wait status of a process that enters the cgroup and then does `work`.
int statusInside(const Cgroup& cgroup, const std::function<bool()>& work) {
  const pid_t child = ipc::check(fork(), "fork");
  if (child == 0) {
    for (const int door : cgroup.doors()) ipc::writeAll(door, "0", "cannot enter");
    _exit(work() ? 0 : 1);
  }
  int status = 0;
  waitpid(child, &status, 0);
  return status;
}

bool fillMemory(uint64_t bytes) {
  return std::string(bytes, 'x').back() == 'x';
}

bool canFork() {
  const pid_t child = fork();
  if (child == 0) _exit(0);
  return child > 0 && waitpid(child, nullptr, 0) == child;
}

class RealCgroup : public testing::Test {
 protected:
  void SetUp() override try {
    const Cgroup possible(Resources{});
  } catch (const std::runtime_error&) {
    GTEST_SKIP() << "no cgroup is delegated to this user";
  }
};

TEST_F(RealCgroup, HoldsOnlyWhoeverEntered) {
  const Cgroup cgroup({.memory = 100'000'001, .cpuPercent = 150});
  EXPECT_FALSE(cgroup.holds(getpid()));
  EXPECT_EQ(statusInside(cgroup, [&] { return cgroup.holds(getpid()); }), 0);
}

TEST_F(RealCgroup, TheKernelEnforcesTheCaps) {
  const Cgroup small({.memory = 32 * kMebibyte, .tasks = 1});
  EXPECT_EQ(statusInside(small, [] { return fillMemory(8 * kMebibyte); }), 0);
  EXPECT_EQ(statusInside(small, [] { return fillMemory(64 * kMebibyte); }), SIGKILL);
  EXPECT_NE(statusInside(small, canFork), 0);
  EXPECT_EQ(statusInside(Cgroup({.tasks = 2}), canFork), 0);
}

TEST_F(RealCgroup, StartsSideBySideLeaveEachOtherAlone) {
  const auto makeMany = [] {
    for (int round = 0; round < 50; ++round) {
      const Cgroup cgroup(Resources{});
      if (statusInside(cgroup, [&] { return cgroup.holds(getpid()); }) != 0) return 1;
    }
    return 0;
  };
  const pid_t rival = ipc::check(fork(), "fork");
  if (rival == 0) _exit(makeMany());
  EXPECT_EQ(makeMany(), 0);
  int status = -1;
  waitpid(rival, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST(NoCaps, NeedNoCgroup) {
  EXPECT_THROW(Cgroup(Resources{0, 0, 0}), std::runtime_error);
}

}  // namespace
}  // namespace supervisor
