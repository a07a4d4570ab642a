#pragma once

#include <map>
#include <memory>
#include <optional>

#include "netbridge/relay/lockouts.h"
#include "netbridge/relay/session.h"

namespace netbridge::relay {

/// All that a failure ever says.
constexpr std::string_view kAuthenticationFailed = "Authentication failed";

/// Holds the live sessions, and lets in those who have a credential for one.
class Hub {
 public:
  /// Takes up the sessions that were live when the relay last ran.
  Hub(ipc::Loop& loop, Store& store, const RelayKey& key, Timing timing = {});

  Store& store() { return commons_.store; }
  int64_t nowMs() const { return commons_.timing.nowMs(); }

  void join(const std::shared_ptr<Socket>& socket, std::string_view auth);

  struct Holder {
    bool isOperator;
    /// For an agent.
    std::shared_ptr<Session> session;
  };

  /// For the credential of an HTTP request. If `job` is given, an agent's must be for that job. A
  /// wrong one counts toward the lockout of the address; an empty one does not.
  std::optional<Holder> authenticate(std::string_view address, std::string_view credential,
                                     std::string_view job = {});

  /// For a session that has not ended.
  std::shared_ptr<Session> session(int64_t number);

 private:
  void admitBuyer(const std::shared_ptr<Socket>& socket, const std::shared_ptr<Session>& session,
                  const std::string& uid);
  void turnAway(Socket& socket, std::string_view uid);

  Commons commons_;
  Lockouts lockouts_;
  std::map<int64_t, std::shared_ptr<Session>> sessions_;
};

}  // namespace netbridge::relay
