#include "netbridge/socketio/websocket.h"

#include <boost/asio/connect.hpp>
#include <boost/beast/websocket/stream.hpp>
#include <fmt/core.h>
#include <nss.h>
#include <openssl/x509v3.h>

#include <array>

#include "netbridge/socketio/client_stream.h"

namespace netbridge::socketio {
namespace {

namespace beast = boost::beast;
using Tcp = asio::ip::tcp;

constexpr size_t kPiece = 64 << 10;
constexpr auto kTimePerAddress = std::chrono::seconds(5);

std::shared_ptr<asio::ssl::context> makeTlsContext(const char* trustedCertificates) {
  auto tls = std::make_shared<asio::ssl::context>(asio::ssl::context::tls_client);
  tls->set_verify_mode(asio::ssl::verify_peer);
  if (SSL_CTX_set_min_proto_version(tls->native_handle(), TLS1_2_VERSION) != 1 ||
      SSL_CTX_load_verify_locations(tls->native_handle(), trustedCertificates, nullptr) != 1) {
    throw std::runtime_error(
        "found no trusted certificates for TLS; install the ca-certificates package, or set "
        "SSL_CERT_FILE to a PEM file");
  }
  return tls;
}

// Without this, any certificate from a trusted issuer would pass.
bool expectPeer(SSL* tls, const std::string& host) {
  if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(tls), host.c_str()) == 1) return true;
  SSL_set_hostflags(tls, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
  return SSL_set1_host(tls, host.c_str()) == 1 && SSL_set_tlsext_host_name(tls, host.c_str()) == 1;
}

std::string explainTlsFailure(SSL* tls, ErrorCode error) {
  const long verdict = SSL_get_verify_result(tls);
  if (verdict == X509_V_OK) {
    return fmt::format("the TLS handshake failed ({}); does the relay speak TLS 1.2 or later?",
                       error.message());
  }
  return fmt::format(
      "its TLS certificate was refused ({}); it must be current, name that host and come from an "
      "issuer that the system or SSL_CERT_FILE trusts",
      X509_verify_cert_error_string(verdict));
}

}  // namespace

Route Route::prepare(Endpoint endpoint, const char* trustedCertificates) {
  // These two are built into libc. Any other source is a library, which seccomp forbids loading.
  __nss_configure_lookup("hosts", "files dns");
  auto tls = endpoint.secure ? makeTlsContext(trustedCertificates) : nullptr;
  return {std::move(endpoint), std::move(tls)};
}

class WebSocket::Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(ipc::Loop& loop, const Route& route, Handlers handlers)
      : endpoint_(route.endpoint),
        handlers_(std::move(handlers)),
        stream_(loop.context(), route.tls.get()),
        addressTimer_(loop) {
    stream_.read_message_max(0);
    stream_.write_buffer_bytes(kPiece);
    stream_.auto_fragment(false);
    stream_.set_option(
        beast::websocket::stream_base::decorator([](beast::websocket::request_type& request) {
          request.set(beast::http::field::user_agent, "jailbox/" JAILBOX_VERSION);
        }));
  }

  void start() {
    asio::post(stream_.get_executor(), [self = shared_from_this()] {
      if (!self->over_) self->connect();
    });
  }

  void readPiece() {
    stream_.async_read_some(asio::buffer(piece_), then([this](size_t size) {
                              handlers_.onPiece({piece_.data(), size}, stream_.is_message_done());
                            }));
  }

  void write(std::shared_ptr<const std::string> message) {
    writing_ = std::move(message);
    stream_.async_write(asio::buffer(*writing_), then([this](size_t) {
                          writing_.reset();
                          handlers_.onWritten();
                        }));
  }

  void close() {
    stream_.async_close(beast::websocket::close_code::normal,
                        [self = shared_from_this()](ErrorCode) { self->fail("it was closed"); });
  }

  void abandon() {
    over_ = true;
    addressTimer_.cancel();
    beast_close_socket(stream_.next_layer());
  }

 private:
  using Completion = std::function<void(ErrorCode, size_t)>;

  Completion then(std::function<void(size_t)> next) {
    return [self = shared_from_this(), next = std::move(next)](ErrorCode error, size_t size) {
      if (error) return self->fail(error.message());
      if (!self->over_) next(size);
    };
  }

  void fail(const std::string& why) {
    if (over_) return;
    abandon();
    handlers_.onClosed(why);
  }

  void connect() {
    ErrorCode error;
    const auto addresses =
        Tcp::resolver(stream_.get_executor())
            .resolve(endpoint_.host, endpoint_.port, Tcp::resolver::numeric_service, error);
    if (error) return fail(fmt::format("its name did not resolve: {}", error.message()));
    // Cancelling moves on to the next address, so that a dead IPv6 route does not hide IPv4.
    const auto limitTime = [this](ErrorCode, const Tcp::endpoint&) {
      addressTimer_.start(kTimePerAddress, [this] { stream_.next_layer().socket.cancel(); });
      return true;
    };
    asio::async_connect(stream_.next_layer().socket, addresses, limitTime,
                        [self = shared_from_this()](ErrorCode failure, const Tcp::endpoint&) {
                          if (!self->over_) self->connected(failure);
                        });
  }

  void connected(ErrorCode error) {
    addressTimer_.cancel();
    if (error == asio::error::operation_aborted) error = asio::error::timed_out;
    auto& transport = stream_.next_layer();
    if (!error) transport.socket.set_option(Tcp::no_delay(true), error);
    if (error) return fail(error.message());
    if (!transport.tls) return upgrade();

    SSL* tls = transport.tls->native_handle();
    if (!expectPeer(tls, endpoint_.host)) return fail("its name cannot be used with TLS");
    transport.tls->async_handshake(asio::ssl::stream_base::client,
                                   [self = shared_from_this(), tls](ErrorCode failure) {
                                     if (failure) self->fail(explainTlsFailure(tls, failure));
                                     if (!self->over_) self->upgrade();
                                   });
  }

  void upgrade() {
    stream_.async_handshake(response_, endpoint_.authority, endpoint_.target,
                            [self = shared_from_this()](ErrorCode error) {
                              if (error) self->fail(self->explainUpgradeFailure(error));
                              if (!self->over_) self->handlers_.onOpen();
                            });
  }

  std::string explainUpgradeFailure(ErrorCode error) const {
    if (error != beast::websocket::error::upgrade_declined) {
      return fmt::format("the WebSocket handshake failed ({})", error.message());
    }
    return fmt::format("it answered HTTP {} instead of opening a WebSocket",
                       response_.result_int());
  }

  Endpoint endpoint_;
  Handlers handlers_;
  beast::websocket::stream<ClientStream, false> stream_;
  beast::websocket::response_type response_;
  ipc::Timer addressTimer_;
  std::array<char, kPiece> piece_;
  std::shared_ptr<const std::string> writing_;
  bool over_ = false;
};

WebSocket::WebSocket(ipc::Loop& loop, const Route& route, Handlers handlers)
    : connection_(std::make_shared<Connection>(loop, route, std::move(handlers))) {
  connection_->start();
}

WebSocket::~WebSocket() {
  connection_->abandon();
}

void WebSocket::readPiece() {
  connection_->readPiece();
}

void WebSocket::write(std::shared_ptr<const std::string> message) {
  connection_->write(std::move(message));
}

void WebSocket::close() {
  connection_->close();
}

}  // namespace netbridge::socketio
