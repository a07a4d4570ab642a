#pragma once

#include <string>

#include "ipc/loop.h"
#include "supervisor/core/activity.h"

namespace supervisor {

class Session;

void reply(const Respond& respond, bool done, std::string_view text);

/// Carries out what the buyer asks, from whichever console, and keeps them all up to date.
class Controls {
 public:
  Controls(Session& session, Activity& activity);

  void obey(ipc::ToSession::Reader request, const Respond& respond);

  /// Call whenever the status may have changed. Consoles hear of it soon after.
  void refresh();
  void stop() { statusTimer_.cancel(); }

 private:
  std::string steer(ipc::ToSession::Reader request);
  std::string extend(ipc::ToSession::Extension::Reader extension, std::string_view reason);
  void welcome(const Respond& respond);
  void describe(ipc::FromSession::Status::Builder status) const;

  Session& session_;
  Activity& activity_;
  ipc::Timer statusTimer_;
};

}  // namespace supervisor
