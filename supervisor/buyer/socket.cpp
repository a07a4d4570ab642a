#include "supervisor/buyer/socket.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>

#include "policy/budget.h"
#include "supervisor/helpers/launcher.h"
#include "supervisor/record/files.h"

namespace supervisor {
namespace {

constexpr const char* kName = "control";
constexpr size_t kMaxClients = 64;
// A console that has stalled is let go once about two of the largest prompts wait for it.
constexpr size_t kMaxBacklog = 4 * policy::kFileSizeCeiling;

// Through the descriptor, because an address holds only 107 bytes of a path.
int bindIn(int folder, int socket) {
  sockaddr_un address{.sun_family = AF_UNIX};
  fmt::format_to_n(address.sun_path, sizeof address.sun_path - 1, "/proc/self/fd/{}/{}", folder,
                   kName);
  return bind(socket, reinterpret_cast<const sockaddr*>(&address), sizeof address);
}

bool peerIsOwnUser(int socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
}

}  // namespace

ipc::Fd makeUnixSocket() {
  return ipc::Fd(ipc::check(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket"));
}

ipc::Fd connectToSession(int folder) {
  ipc::Fd socket =
      descriptorIn(askLauncher(launcher::Message::of(launcher::Request::Connect).attach(folder)));
  if (!socket) {
    if (errno == ENOENT || errno == ECONNREFUSED) return {};
    ipc::throwErrno("cannot reach the session");
  }
  if (!peerIsOwnUser(socket.get())) throw std::runtime_error("that session is another user's");
  return socket;
}

void ControlSocket::close() {
  if (folder_) unlinkat(std::exchange(folder_, {}).get(), kName, 0);
  watch_.reset();
  socket_ = {};
  clients_.clear();
}

void ControlSocket::open(int folder, Obey obey, ipc::Callback onLeft) {
  constexpr std::string_view kFailed = "cannot make the control socket";
  obey_ = std::move(obey);
  onLeft_ = std::move(onLeft);
  folder_ = openIn(folder, ".", O_PATH | O_DIRECTORY);
  unlinkat(folder, kName, 0);  // A crash leaves it behind.
  ipc::check(bindIn(folder, socket_.get()), kFailed);
  ipc::check(listen(socket_.get(), kMaxClients), kFailed);
  ipc::setNonBlocking(socket_.get());
  watch_.emplace(loop_, socket_.get());
  awaitClient();
}

void ControlSocket::awaitClient() {
  watch_->onceReadable([this] {
    ipc::Fd socket(accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (socket && clients_.size() < kMaxClients && peerIsOwnUser(socket.get())) {
      admit(std::move(socket));
    }
    awaitClient();
  });
}

void ControlSocket::admit(ipc::Fd socket) {
  const std::weak_ptr<Client> client = clients_.emplace_back(std::make_shared<Client>());
  clients_.back()->link.emplace(
      loop_, std::move(socket), ipc::kSmallFrame,
      ipc::Link::Handlers{
          .onFrame =
              [this, client](const ipc::Frame& frame) { hear(client, frame.as<ipc::ToSession>()); },
          .onClosed = [this, client](std::string_view) { dismiss(client); },
      });
}

void ControlSocket::hear(const std::weak_ptr<Client>& sender, ipc::ToSession::Reader request) {
  if (sender.lock()->link->backlog() > kMaxBacklog) throw ipc::ProtocolError("it does not read");
  sender.lock()->attached |= request.isAttach();
  caller_ = sender;
  obey_(request, [sender](ipc::Draft<ipc::FromSession>& message) {
    if (const auto client = sender.lock()) client->link->send(message);
  });
}

ipc::Fd ControlSocket::handOverCaller() {
  ipc::Fd socket = std::move(*caller_.lock()->link).release();
  dismiss(caller_);
  return socket;
}

void ControlSocket::dismiss(const std::weak_ptr<Client>& client) {
  const std::shared_ptr<Client> leaving = client.lock();
  if (!leaving) return;
  clients_.remove(leaving);
  if (leaving->attached) onLeft_();
}

bool ControlSocket::anyAttached() const {
  return std::ranges::any_of(clients_, &Client::attached);
}

void ControlSocket::broadcast(ipc::Draft<ipc::FromSession>& message) {
  const size_t dropped =
      clients_.remove_if([](const auto& client) { return client->link->backlog() > kMaxBacklog; });
  for (const auto& client : clients_) {
    if (client->attached) client->link->send(message);
  }
  if (dropped > 0) onLeft_();
}

}  // namespace supervisor
