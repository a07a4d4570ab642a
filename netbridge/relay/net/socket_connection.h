#pragma once

#include <boost/beast/http/message.hpp>
#include <boost/beast/http/string_body.hpp>

#include "netbridge/relay/net/connection.h"

namespace netbridge::relay {

using HttpRequest = boost::beast::http::request<boost::beast::http::string_body>;

/// Answers `upgrade`, and then speaks Engine.IO 4 and Socket.IO.
void serveSocket(std::shared_ptr<Site> site, std::shared_ptr<Stream> stream, const Address& client,
                 const HttpRequest& upgrade);

}  // namespace netbridge::relay
