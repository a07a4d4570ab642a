#include "netbridge/relay/connector/connector.h"

#include <sys/socket.h>

#include <system_error>

#include "ipc/bytes.h"
#include "netbridge/relay/connector/bus_dialer.h"
#include "netbridge/relay/connector/postgres_link.h"
#include "netbridge/relay/outage.h"
#include "netbridge/relay/patience.h"
#include "policy/budget.h"

namespace netbridge::relay {
namespace {

constexpr size_t kLargestReply = 256 * policy::kMiB;
constexpr const char* kBroke = "the connector broke the protocol: ";

/// Gives what is to be attached to the reply.
ipc::Fd fulfil(ipc::ToConnector::Reader request, ipc::FromConnector::Builder reply,
               const Logins& logins, std::optional<PostgresLink>& database) {
  reply.setDone();
  if (request.isDialBus() && logins.bus) return dialBus(*logins.bus, logins.busPassword);
  if (request.isOpenDatabase()) {
    database.emplace(logins.databaseUrl, logins.databasePassword);
  } else if (request.isCloseDatabase()) {
    database.reset();
  } else if (request.isRun()) {
    if (!database) throw std::runtime_error("the connection is closed");
    database->run(request.getRun(), reply);
  } else {
    throw ipc::ProtocolError("there is no such request");
  }
  return {};
}

bool fits(ipc::FromConnector::Reader reply, ipc::ToConnector::Reader request) {
  if (!request.isRun()) return reply.isDone();
  if (!reply.isRows()) return reply.isDeadlock();
  // Each is read, so that one of the wrong type throws here.
  size_t cells = 0;
  for ([[maybe_unused]] const auto cell : reply.getRows().getCells()) ++cells;
  const uint32_t columns = reply.getRows().getColumns();
  return cells == 0 || (columns > 0 && cells % columns == 0);
}

}  // namespace

void answerRequests(ipc::Channel& channel, const Logins& logins) {
  std::optional<PostgresLink> database;
  while (const std::optional<ipc::Frame> frame = channel.receive()) {
    ipc::Draft<ipc::FromConnector> reply;
    ipc::Fd attached;
    try {
      attached = fulfil(frame->as<ipc::ToConnector>(), *reply, logins, database);
    } catch (const ipc::ProtocolError&) {
      throw;
    } catch (const std::runtime_error& error) {
      // It stays closed until the relay opens another under a new ID. This frees its sessions.
      database.reset();
      reply->setFailed(ipc::bytes(error.what()));
    }
    channel.send(reply, attached.get());
  }
}

Connector::Connector(ipc::Fd socket) : channel_(std::move(socket), kLargestReply) {
  channel_.setTimeout(patience::kWithConnector);
}

ipc::Frame Connector::ask(ipc::Draft<ipc::ToConnector>& request, ipc::Fd* attached) try {
  constexpr const char* kEnded = "the connector to the database and the bus has ended";
  try {
    channel_.send(request);
  } catch (const std::system_error&) {
    throw std::runtime_error(kEnded);
  }
  std::optional<ipc::Frame> frame = channel_.receive(attached);
  if (!frame) throw std::runtime_error(kEnded);
  const auto reply = frame->as<ipc::FromConnector>();
  if (reply.isFailed()) {
    const auto server = request->isDialBus() ? Outage::Bus : Outage::Database;
    throw Outage(server, ipc::view(reply.getFailed()));
  }
  if (!fits(reply, request->asReader())) throw ipc::ProtocolError("its reply does not fit");
  return std::move(*frame);
} catch (const ipc::ProtocolError& error) {
  hangUp();
  throw ipc::ProtocolError(kBroke + std::string(error.what()));
} catch (const kj::Exception&) {
  hangUp();
  throw ipc::ProtocolError(kBroke + std::string("a message is malformed"));
}

ipc::Fd Connector::dialBus() {
  ipc::Draft<ipc::ToConnector> request;
  request->setDialBus();
  ipc::Fd socket;
  ask(request, &socket);
  if (!socket) throw Outage(Outage::Bus, "the relay has no descriptor left for it");
  return socket;
}

void Connector::hangUp() {
  shutdown(channel_.fd(), SHUT_RDWR);
}

}  // namespace netbridge::relay
