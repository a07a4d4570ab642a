#include "netbridge/relay/net/occupant.h"

namespace netbridge::relay {

Occupant::Occupant(std::shared_ptr<Site> site)
    : site_(std::move(site)),
      deadline_(site_->loop),
      stranger_(site_->strangers, closer()),
      keptAlive_(site_->keptAlive, closer()),
      incoming_(site_->incoming, closer()),
      outgoing_(site_->outgoing, closer()) {}

Occupant::~Occupant() {
  retire();
}

ipc::Callback Occupant::closer() {
  return [this] { close(); };
}

void Occupant::close() {
  if (closed_) return;
  closed_ = true;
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
  closing();
}

void Occupant::retire() {
  closed_ = true;
  deadline_.cancel();
  stopCounting();
  site_->connections.erase(this);
}

void Occupant::countAsStranger(const Address& address) {
  if (closed_) return;
  stopCounting();
  (wasKnown_ ? keptAlive_ : stranger_).hold(1);
  if (isLocalhost(address) || site_->proxies.include(address)) return;
  // One IPv6 customer has a whole /64 to choose from.
  network_ = (address.bits() == 32 ? address : address.prefix(64)).text();
  const auto row = site_->strangersByNetwork.try_emplace(network_, bounds::kStrangersPerAddress);
  strangerInNetwork_.emplace(row.first->second, closer()).hold(1);
}

void Occupant::countAsKnown() {
  wasKnown_ = true;
  stopCounting();
}

void Occupant::stopCounting() {
  keptAlive_.release();
  stranger_.release();
  if (!strangerInNetwork_) return;
  strangerInNetwork_.reset();
  const auto row = site_->strangersByNetwork.find(network_);
  if (row != site_->strangersByNetwork.end() && row->second.used() == 0) {
    site_->strangersByNetwork.erase(row);
  }
}

void Occupant::holdIncoming(size_t bytes) {
  if (!closed_) incoming_.hold(bytes);
}

void Occupant::holdOutgoing(size_t bytes) {
  if (!closed_) outgoing_.hold(bytes);
}

void Occupant::after(std::chrono::seconds delay, ipc::Callback callback) {
  if (!closed_) deadline_.start(delay, std::move(callback));
}

void Occupant::closeAfter(std::chrono::seconds delay) {
  after(delay, closer());
}

void Occupant::closeWhenWritingStops(std::chrono::seconds patience) {
  after(patience, [this, patience, before = bytesTaken()] {
    bytesTaken() == before ? close() : closeWhenWritingStops(patience);
  });
}

}  // namespace netbridge::relay
