#pragma once

// Slow to compile: no other header includes it.

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/beast/core/role.hpp>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "ipc/loop.h"
#include "netbridge/socketio/route.h"

namespace netbridge::socketio {

namespace asio = boost::asio;
using ErrorCode = boost::system::error_code;

/// A TCP stream with or without TLS. As one type that hides its handlers' types, it has Beast
/// and TLS compiled once each, and not once for each combination.
class ClientStream {
 public:
  using executor_type = asio::any_io_executor;
  /// `failure` is empty if the stream is open.
  using Opened = std::function<void(const std::string& failure)>;

  ClientStream(ipc::Loop& loop, const Route& route);
  ClientStream(const ClientStream&) = delete;
  ~ClientStream();

  /// Connects, and verifies the peer. It blocks while the name is looked up, since no thread can be
  /// made. Like every handler here, `done` must keep the stream alive.
  void open(const Opened& done);
  void close();

  executor_type get_executor() { return socket_.get_executor(); }

  void async_read_some(const auto& buffers, auto&& handler) {
    auto list = listOf<asio::mutable_buffer>(buffers);
    read(list, erase(std::forward<decltype(handler)>(handler)));
  }

  void async_write_some(const auto& buffers, auto&& handler) {
    auto list = listOf<asio::const_buffer>(buffers);
    write(list, erase(std::forward<decltype(handler)>(handler)));
  }

  /// Beast calls this after the closing handshake. Nothing is left to send by then.
  friend void async_teardown(boost::beast::role_type, ClientStream& stream, auto&& handler) {
    asio::post(stream.get_executor(),
               [done = std::forward<decltype(handler)>(handler)]() mutable { done(ErrorCode()); });
  }

  friend void beast_close_socket(ClientStream& stream) { stream.close(); }

 private:
  using Completion = std::function<void(ErrorCode, size_t)>;
  struct Tls;

  void connected(ErrorCode error, const Opened& done);
  void read(const std::vector<asio::mutable_buffer>& buffers, Completion done);
  void write(const std::vector<asio::const_buffer>& buffers, Completion done);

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

  Endpoint endpoint_;
  asio::ip::tcp::socket socket_;
  std::unique_ptr<Tls> tls_;
  ipc::Timer addressTimer_;
};

}  // namespace netbridge::socketio
