#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ipc/loop.h"
#include "policy/confine/confine.h"
#include "supervisor/helpers/sandbox.h"
#include "supervisor/run/agent/login.h"
#include "supervisor/run/agent/settings_copy.h"
#include "supervisor/run/interior.h"

namespace supervisor {

/// What a preset puts into the private home, and around it.
class AgentHome {
 public:
  /// A profile's home keeps a login of its own, for a second account.
  AgentHome(const SettingsCopy::Order& order, bool sharesLogin);

  void furnish(Sandbox& sandbox, Interior& interior) const;
  std::vector<Term> terms() const;
  /// What serve() and end() need once the supervisor is confined.
  std::vector<policy::PathGrant> grants() const;
  void serve(ipc::Loop& loop);
  /// Returns warnings.
  std::vector<std::string> end();

 private:
  bool isDue(const Preset::File& file) const;
  std::string textOf(const Preset::File& file) const;
  void seed(const Preset::File& file) const;
  void exchangeLater();

  const Preset& preset_;
  Path root_;
  Path home_;
  SettingsCopy copy_;
  std::optional<Login> login_;
  std::optional<ipc::Timer> timer_;
};

}  // namespace supervisor
