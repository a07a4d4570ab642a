#include "tests/unit/relay/servers.h"

#include <fmt/core.h>
#include <grp.h>
#include <libpq-fe.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>
#include <vector>

#include "tests/unit/support/scratch.h"

namespace netbridge::relay {
namespace {

constexpr uid_t kUserNobody = 65534;

// They have sockets in the folder, and no port. Debian's redis-check-rdb is the server too.
constexpr const char* kStartPostgres = R"(
  bin=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -1); PATH=$bin:$PATH
  initdb -D data -U relay -A trust -E UTF8 --no-locale --no-sync >log &&
  exec postgres -D data -k "$PWD" -h '' -F -c shared_buffers=4MB 2>log)";
constexpr const char* kStartRedis = R"(
  exec -a redis-server redis-check-rdb --port 0 --unixsocket "$PWD/bus" --save '' >/dev/null)";

class TestServers {
 public:
  TestServers() {
    // PostgreSQL does not run as root.
    if (geteuid() == 0)
      ipc::check(chown(folder_.path().c_str(), kUserNobody, kUserNobody), "chown");
    start(kStartPostgres, SIGQUIT);
    start(kStartRedis, SIGKILL);
    logins = {fmt::format("postgresql:///postgres?user=relay&host={}", folder_.path().native()), "",
              BusAddress{.host = folder_ / "bus"}};
    while (PQping(logins.databaseUrl.c_str()) != PQPING_OK || !exists(folder_ / "bus")) {
      for (const auto& [pid, stop] : running_) {
        if (waitpid(pid, nullptr, WNOHANG) == 0) continue;
        throw std::runtime_error("cannot start PostgreSQL and Redis; ./dev unit installs them");
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
  }

  ~TestServers() {
    for (const auto& [pid, stop] : running_) {
      kill(pid, stop);
      waitpid(pid, nullptr, 0);
    }
  }

  Logins logins;

 private:
  void start(const char* script, int stop) {
    const pid_t pid = ipc::check(fork(), "fork");
    if (pid != 0) return running_.push_back({pid, stop});
    const bool isOrdinary =
        geteuid() != 0 ||
        (setgroups(0, nullptr) == 0 && setgid(kUserNobody) == 0 && setuid(kUserNobody) == 0);
    if (isOrdinary && prctl(PR_SET_PDEATHSIG, stop) == 0 && chdir(folder_.path().c_str()) == 0) {
      const char* environment[] = {"PATH=/usr/bin:/bin", nullptr};
      execle("/bin/bash", "bash", "-c", script, nullptr, environment);
    }
    _exit(EXIT_FAILURE);
  }

  support::Scratch folder_;
  std::vector<std::pair<pid_t, int>> running_;
};

}  // namespace

const Logins& testServers() {
  static const TestServers servers;
  return servers.logins;
}

}  // namespace netbridge::relay
