#pragma once

#include "netbridge/relay/net/connection.h"

namespace netbridge::relay {

/// Serves a stream that has just been accepted: one request at a time, until it ends or becomes a
/// WebSocket.
void serveHttp(std::shared_ptr<Site> site, std::shared_ptr<Stream> stream, const Address& peer);

}  // namespace netbridge::relay
