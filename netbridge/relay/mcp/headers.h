#pragma once

// What MCP's endpoint decides from the head of a request alone.

#include <optional>
#include <span>

#include "netbridge/relay/net/server.h"

namespace netbridge::relay {

/// With a JSON-RPC error that answers no request.
Response refusal(unsigned status, std::string_view message);

/// If `Origin` is absent, on loopback, or listed. `Host` has no say: after DNS rebinding, a foreign
/// page's origin agrees with it.
bool isOriginAllowed(const Request& request, std::span<const std::string> allowed);

/// Lets a page from an allowed origin read the response.
void shareWith(std::string_view origin, Response& response);

/// For all but POST: a browser's preflight, or 405.
Response answerOtherMethod(const Request& request);

/// A refusal unless the client both sends and takes JSON.
std::optional<Response> checkMediaTypes(const Request& request);

}  // namespace netbridge::relay
