#include "netbridge/socketio/client_stream.h"

#include <boost/asio/connect.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <fmt/core.h>
#include <nss.h>
#include <openssl/x509v3.h>

namespace netbridge::socketio {
namespace {

using Tcp = asio::ip::tcp;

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
    return fmt::format("the TLS handshake failed ({}); does it speak TLS 1.2 or later?",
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

struct ClientStream::Tls {
  Tls(Tcp::socket& socket, asio::ssl::context& context) : stream(socket, context) {}

  asio::ssl::stream<Tcp::socket&> stream;
};

ClientStream::ClientStream(ipc::Loop& loop, const Route& route)
    : endpoint_(route.endpoint),
      socket_(loop.context()),
      tls_(route.tls ? std::make_unique<Tls>(socket_, *route.tls) : nullptr),
      addressTimer_(loop) {}

ClientStream::~ClientStream() = default;

void ClientStream::open(const Opened& done) {
  ErrorCode error;
  const auto addresses =
      Tcp::resolver(get_executor())
          .resolve(endpoint_.host, endpoint_.port, Tcp::resolver::numeric_service, error);
  if (error) return done(fmt::format("its name did not resolve: {}", error.message()));
  // Cancelling moves on to the next address, so that a dead IPv6 route does not hide IPv4.
  const auto limitTime = [this](ErrorCode, const Tcp::endpoint&) {
    addressTimer_.start(kTimePerAddress, [this] { socket_.cancel(); });
    return true;
  };
  asio::async_connect(
      socket_, addresses, limitTime,
      [this, done](ErrorCode failure, const Tcp::endpoint&) { connected(failure, done); });
}

void ClientStream::connected(ErrorCode error, const Opened& done) {
  addressTimer_.cancel();
  if (error == asio::error::operation_aborted) error = asio::error::timed_out;
  if (!error) socket_.set_option(Tcp::no_delay(true), error);
  if (error) return done(error.message());
  if (!tls_) return done("");

  SSL* tls = tls_->stream.native_handle();
  if (!expectPeer(tls, endpoint_.host)) return done("its name cannot be used with TLS");
  tls_->stream.async_handshake(asio::ssl::stream_base::client, [done, tls](ErrorCode failure) {
    done(failure ? explainTlsFailure(tls, failure) : "");
  });
}

void ClientStream::close() {
  addressTimer_.cancel();
  ErrorCode ignored;
  socket_.close(ignored);
}

void ClientStream::read(const std::vector<asio::mutable_buffer>& buffers, Completion done) {
  if (!tls_) return socket_.async_read_some(buffers, std::move(done));
  // Many servers hang up without TLS's goodbye. WebSocket frames and JSON show a cut themselves.
  tls_->stream.async_read_some(buffers, [done = std::move(done)](ErrorCode error, size_t size) {
    done(error == asio::ssl::error::stream_truncated ? asio::error::eof : error, size);
  });
}

void ClientStream::write(const std::vector<asio::const_buffer>& buffers, Completion done) {
  if (!tls_) return socket_.async_write_some(buffers, std::move(done));
  tls_->stream.async_write_some(buffers, std::move(done));
}

}  // namespace netbridge::socketio
