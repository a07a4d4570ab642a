#include "netbridge/relay/net/server.h"

#include <boost/asio/ssl/context.hpp>
#include <netinet/tcp.h>
#include <sys/resource.h>

#include "netbridge/relay/net/http_connection.h"
#include "netbridge/relay/net/polling.h"

namespace netbridge::relay {
namespace {

constexpr auto kRetryAccepting = std::chrono::milliseconds(20);
constexpr int kAcceptsPerTurn = 32;
// For TLS 1.2; all of TLS 1.3's have forward secrecy and authenticated encryption.
constexpr const char* kCiphers = "ECDHE+AESGCM:ECDHE+CHACHA20";

std::unique_ptr<asio::ssl::context> makeTlsContext(const Server::Options& options) {
  if (options.certificateChain.empty() && options.privateKey.empty()) return nullptr;
  auto tls = std::make_unique<asio::ssl::context>(asio::ssl::context::tls_server);
  SSL_CTX* native = tls->native_handle();
  SSL_CTX_set_options(native, SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_session_cache_mode(native, SSL_SESS_CACHE_OFF);
  if (SSL_CTX_set_min_proto_version(native, TLS1_2_VERSION) != 1 ||
      SSL_CTX_set_cipher_list(native, kCiphers) != 1) {
    throw std::runtime_error("this OpenSSL does not offer TLS 1.2 with modern ciphers");
  }
  // Or else OpenSSL would ask at the terminal.
  tls->set_password_callback([](size_t, auto) { return std::string(); });
  ErrorCode error;
  tls->use_certificate_chain(asio::buffer(options.certificateChain), error);
  if (error) throw std::runtime_error("the TLS certificate is not usable PEM: " + error.message());
  tls->use_private_key(asio::buffer(options.privateKey), asio::ssl::context::pem, error);
  if (error || SSL_CTX_check_private_key(native) != 1) {
    throw std::runtime_error(
        "the TLS key must be the certificate's own, in PEM and without a passphrase");
  }
  return tls;
}

size_t mostConnections() {
  rlimit descriptors{};
  ipc::check(getrlimit(RLIMIT_NOFILE, &descriptors), "getrlimit");
  const size_t spare = std::min<size_t>(bounds::kSpareDescriptors, descriptors.rlim_cur / 2);
  return std::min<size_t>(bounds::kConnections, descriptors.rlim_cur - spare);
}

}  // namespace

struct Server::State {
  State(ipc::Loop& loop, ipc::Fd socket, const Options& options, Handlers handlers)
      : site(new Site{loop, std::move(handlers), Proxies(options.proxies), options.maxPayload}),
        tls(makeTlsContext(options)),
        listener(std::move(socket)),
        watch(std::in_place, loop, listener.get()),
        pause(loop) {
    ipc::setNonBlocking(listener.get());
    // Accepted sockets inherit it.
    const int on = 1;
    ipc::check(setsockopt(listener.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on), "setsockopt");
  }

  void awaitClients() {
    if (watch) watch->onceReadable([this] { acceptSome(); });
  }

  // Those for whom there is no room wait in the kernel's queue, so a burst loses nobody.
  void acceptSome() {
    if (!hasRoom() && !makeRoom()) return rest();
    for (int count = 0; count < kAcceptsPerTurn && hasRoom(); ++count) {
      sockaddr_storage peer{};
      socklen_t size = sizeof peer;
      ipc::Fd client(accept4(listener.get(), reinterpret_cast<sockaddr*>(&peer), &size,
                             SOCK_CLOEXEC | SOCK_NONBLOCK));
      if (client) {
        serve(std::move(client), peer);
      } else if (errno == EAGAIN) {
        break;
      } else if (errno != ECONNABORTED) {
        makeRoom();
        return rest();
      }
    }
    awaitClients();
  }

  bool hasRoom() const {
    return site->connections.size() < capacity && site->strangers.used() < bounds::kStrangers;
  }

  bool makeRoom() const {
    if (site->strangers.evictOneOlderThan(bounds::kStrangersTurn)) return true;
    return site->strangers.used() < bounds::kStrangers && site->keptAlive.evictOneOlderThan({});
  }

  void rest() {
    pause.start(kRetryAccepting, [this] { awaitClients(); });
  }

  void serve(ipc::Fd client, const sockaddr_storage& peer) const {
    using Tcp = asio::ip::tcp;
    auto stream = std::make_shared<Stream>(site->loop, tls.get());
    ErrorCode error;
    stream->socket().assign(peer.ss_family == AF_INET ? Tcp::v4() : Tcp::v6(), client.get(), error);
    if (error) return;
    client.release();
    serveHttp(site, std::move(stream), addressOf(peer));
  }

  std::vector<std::shared_ptr<Occupant>> allConnections() const {
    std::vector<std::shared_ptr<Occupant>> all;
    all.reserve(site->connections.size());
    for (Occupant* connection : site->connections) all.push_back(connection->shared_from_this());
    return all;
  }

  std::shared_ptr<Site> site;
  std::unique_ptr<asio::ssl::context> tls;
  size_t capacity = mostConnections();
  ipc::Fd listener;
  std::optional<ipc::Watch> watch;
  ipc::Timer pause;
};

Server::Server(ipc::Loop& loop, ipc::Fd listener, Options options, Handlers handlers)
    : state_(std::make_shared<State>(loop, std::move(listener), options, std::move(handlers))) {
  explicit_bzero(options.privateKey.data(), options.privateKey.size());
  state_->awaitClients();
}

// NOLINTNEXTLINE(bugprone-exception-escape): a connection is always held by a shared_ptr.
Server::~Server() {
  Site& site = *state_->site;
  site.serving = false;
  while (!site.connections.empty()) (*site.connections.begin())->close();
  while (!site.pollers.empty()) site.pollers.begin()->second->engine()->close();
}

void Server::takeSockets(std::string idPrefix) {
  state_->site->takesSockets = true;
  state_->site->idPrefix = std::move(idPrefix);
}

void Server::takeNoSockets() {
  state_->site->takesSockets = false;
}

void Server::dropSockets() {
  Site& site = *state_->site;
  while (!site.pollers.empty()) site.pollers.begin()->second->engine()->close();
  for (const std::shared_ptr<Occupant>& connection : state_->allConnections()) {
    if (dynamic_cast<Transport*>(connection.get()) != nullptr) connection->close();
  }
}

void Server::servePoll(const Request& request, const std::shared_ptr<Exchange>& exchange) {
  const auto polling = Polling::find(*state_->site, request.pollId);
  if (!polling) return exchange->respond({400, std::string(engine_error::kUnknownSession)});
  polling->serve(request, exchange);
}

void Server::wrapUp() {
  // What waits in the kernel's queue would be reset.
  state_->acceptSome();
  state_->watch.reset();
  state_->listener = {};
  for (const auto& [id, polling] : std::map(state_->site->pollers)) polling->engine()->cut();
  for (const std::shared_ptr<Occupant>& connection : state_->allConnections()) connection->wrapUp();
}

size_t Server::connections() const {
  return state_->site->connections.size();
}

bool Server::isEmpty() const {
  return connections() == 0 && state_->site->pollers.empty();
}

}  // namespace netbridge::relay
