#include "netbridge/relay/net/connection.h"

namespace netbridge::relay {

Connection::Connection(std::shared_ptr<Site> site, std::shared_ptr<Stream> stream)
    : site_(std::move(site)),
      stream_(std::move(stream)),
      deadline_(site_->loop),
      stranger_(site_->strangers, closer()),
      keptAlive_(site_->keptAlive, closer()),
      incoming_(site_->incoming, closer()),
      outgoing_(site_->outgoing, closer()) {
  site_->connections.insert(this);
}

Connection::~Connection() {
  retire();
}

ipc::Callback Connection::closer() {
  return [this] { close(); };
}

void Connection::close() {
  if (closed_) return;
  closed_ = true;
  stream_->close();
  deadline_.cancel();
  stranger_.release();
  keptAlive_.release();
  incoming_.release();
  outgoing_.release();
  site_->connections.erase(this);
  site_->loop.post([self = shared_from_this()] {
    self->retire();
    if (self->site_->serving) self->closed();
  });
}

void Connection::retire() {
  closed_ = true;
  deadline_.cancel();
  stopCounting();
  site_->connections.erase(this);
}

std::pair<std::shared_ptr<Site>, std::shared_ptr<Stream>> Connection::handOver() {
  retire();
  return {site_, stream_};
}

void Connection::countAsStranger(const Address& address) {
  if (closed_) return;
  stopCounting();
  (wasKnown_ ? keptAlive_ : stranger_).hold(1);
  if (address.isLocalhost() || site_->proxies.include(address)) return;
  // One IPv6 customer has a whole /64 to choose from.
  network_ = (address.isV4() ? address : address.prefix(64)).text();
  const auto row = site_->strangersByNetwork.try_emplace(network_, bounds::kStrangersPerAddress);
  strangerInNetwork_.emplace(row.first->second, closer()).hold(1);
}

void Connection::countAsKnown() {
  wasKnown_ = true;
  stopCounting();
}

void Connection::stopCounting() {
  keptAlive_.release();
  stranger_.release();
  if (!strangerInNetwork_) return;
  strangerInNetwork_.reset();
  const auto row = site_->strangersByNetwork.find(network_);
  if (row != site_->strangersByNetwork.end() && row->second.used() == 0) {
    site_->strangersByNetwork.erase(row);
  }
}

void Connection::holdIncoming(size_t bytes) {
  if (!closed_) incoming_.hold(bytes);
}

void Connection::holdOutgoing(size_t bytes) {
  if (!closed_) outgoing_.hold(bytes);
}

void Connection::after(std::chrono::seconds delay, ipc::Callback callback) {
  if (!closed_) deadline_.start(delay, std::move(callback));
}

void Connection::closeAfter(std::chrono::seconds delay) {
  after(delay, closer());
}

void Connection::closeWhenWritingStops(std::chrono::seconds patience) {
  after(patience, [this, patience, before = stream_->bytesWritten()] {
    stream_->bytesWritten() == before ? close() : closeWhenWritingStops(patience);
  });
}

}  // namespace netbridge::relay
