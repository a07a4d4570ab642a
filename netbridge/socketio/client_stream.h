#pragma once

// Slow to compile: only websocket.cpp includes it.

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/beast/core/role.hpp>

#include <functional>
#include <memory>
#include <optional>
#include <vector>

namespace netbridge::socketio {

namespace asio = boost::asio;
using ErrorCode = boost::system::error_code;

/// A TCP stream with or without TLS. As one type that hides its handlers' types, it has Beast
/// and TLS compiled once each, and not once for each combination.
class ClientStream {
 public:
  using executor_type = asio::any_io_executor;
  using Socket = asio::ip::tcp::socket;

  ClientStream(asio::io_context& context, asio::ssl::context* tlsContext) : socket(context) {
    if (tlsContext != nullptr) tls.emplace(socket, *tlsContext);
  }

  executor_type get_executor() { return socket.get_executor(); }

  void async_read_some(const auto& buffers, auto&& handler) {
    auto list = listOf<asio::mutable_buffer>(buffers);
    Completion done = erase(std::forward<decltype(handler)>(handler));
    tls ? tls->async_read_some(list, done) : socket.async_read_some(list, done);
  }

  void async_write_some(const auto& buffers, auto&& handler) {
    auto list = listOf<asio::const_buffer>(buffers);
    Completion done = erase(std::forward<decltype(handler)>(handler));
    tls ? tls->async_write_some(list, done) : socket.async_write_some(list, done);
  }

  /// Beast calls this after the closing handshake. Nothing is left to send by then.
  friend void async_teardown(boost::beast::role_type, ClientStream& stream, auto&& handler) {
    asio::post(stream.get_executor(),
               [done = std::forward<decltype(handler)>(handler)]() mutable { done(ErrorCode()); });
  }

  friend void beast_close_socket(ClientStream& stream) {
    ErrorCode ignored;
    stream.socket.close(ignored);
  }

  Socket socket;
  std::optional<asio::ssl::stream<Socket&>> tls;

 private:
  using Completion = std::function<void(ErrorCode, size_t)>;

  template <typename Buffer>
  static std::vector<Buffer> listOf(const auto& buffers) {
    return std::vector<Buffer>(asio::buffer_sequence_begin(buffers),
                               asio::buffer_sequence_end(buffers));
  }

  // Beast's handlers cannot be copied, which std::function insists on.
  template <typename Handler>
  static Completion erase(Handler handler) {
    return [shared = std::make_shared<Handler>(std::move(handler))](ErrorCode error, size_t size) {
      (*shared)(error, size);
    };
  }
};

}  // namespace netbridge::socketio
