#pragma once

#include <string>
#include <string_view>

#include "ipc/fd.h"

namespace netbridge::relay {

struct Listener {
  /// `address` is HOST:PORT. It throws before it binds, if that lies beyond loopback and may not.
  static Listener open(std::string_view address, bool mayBePublic);

  /// What to tell clients, for want of --url.
  std::string url(bool secure) const;

  ipc::Fd socket;
  /// HOST:PORT in numbers, with the port that it got.
  std::string address;
  /// The same with the name that was asked for; with this machine's, if it listens everywhere.
  std::string authority;
  bool isLoopback = false;
};

/// An http or https URL without its final slash, and safe in a shell command. Throws otherwise.
std::string checkedUrl(std::string_view url);

}  // namespace netbridge::relay
