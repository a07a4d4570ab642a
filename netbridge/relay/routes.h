#pragma once

#include "netbridge/relay/hub.h"
#include "netbridge/relay/net/server.h"

namespace netbridge::relay {

/// `{error: {code, message}}`.
Response errorResponse(unsigned status, std::string_view code, std::string_view message);

/// The bearer token, or else the cookie `verus_session`.
std::string_view credentialOf(const Request& request);

/// Answers the REST routes, and 404 to all else.
Response serveRoute(Hub& hub, const Request& request);

}  // namespace netbridge::relay
