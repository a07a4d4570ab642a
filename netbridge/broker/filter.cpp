#include "netbridge/broker/filter.h"

#include <algorithm>
#include <memory>
#include <utility>

namespace netbridge::broker {
namespace {

constexpr Endpoint kDns{kNameServer, NS_DEFAULTPORT};

// Any other type gets an empty answer: so AAAA, as there is no IPv6, and ANY and zone transfers.
constexpr uint16_t kResolvedTypes[] = {
    ns_t_a,     ns_t_ns, ns_t_cname, ns_t_soa,    ns_t_ptr,  ns_t_mx,         ns_t_txt, ns_t_srv,
    ns_t_naptr, ns_t_ds, ns_t_sshfp, ns_t_dnskey, ns_t_tlsa, ns_t_openpgpkey, ns_t_uri, ns_t_caa,
};

}  // namespace

Filter::Filter(Gate& gate, Outlets outlets)
    : gate_(gate),
      outlets_(std::move(outlets)),
      streams_([this](std::string_view frame) { send(frame); },
               [this](std::string_view message, const DnsStreams::Reply& reply) {
                 serveQuery(message, false, reply);
               }) {}

void Filter::fromGuest(std::string_view frame) {
  // Also for an address that leads nowhere, or its refusal would take ARP's three seconds.
  if (const auto request = parseArpRequest(frame)) return send(arpReply(*request));
  const std::optional<Packet> packet = parsePacket(frame);
  if (!packet || packet->source.address != kGuest) return;
  if (packet->destination == kDns) {
    return packet->protocol == IPPROTO_TCP ? streams_.input(*packet) : serveDatagram(*packet);
  }
  if (!gate_.admits(*packet)) return send(refusalOf(*packet));
  if (packet->protocol == IPPROTO_UDP) return outlets_.toDatagrams(*packet);
  if (packet->opens()) return outlets_.open(*packet, gate_.wayTo(packet->destination));
  outlets_.toConnection(*packet);
}

void Filter::turnDown(const Packet& packet, Failure failure) {
  gate_.noteFailure(packet, std::move(failure));
  send(refusalOf(packet));
}

void Filter::serveDatagram(const Packet& packet) {
  serveQuery(packet.payload, true, [this, flow = packet.flow()](std::string_view reply) {
    if (!reply.empty()) send(udpReply(flow, reply));
  });
}

void Filter::serveQuery(std::string_view message, bool datagram, const DnsStreams::Reply& reply) {
  const std::optional<Query> query = parseQuery(message);
  if (!query) return reply(rejectionOf(message));
  // A resolver takes REFUSED as a reason to try again, and this as final.
  if (!gate_.admits(*query)) return reply(replyTo(*query, ns_r_nxdomain));
  if (std::ranges::count(kResolvedTypes, query->type) == 0)
    return reply(replyTo(*query, ns_r_noerror));
  const DnsStreams::Reply fit = [query = *query, datagram, reply](std::string_view whole) {
    datagram ? reply(fitDatagram(query, std::string(whole))) : reply(whole);
  };
  lookUp(*query, fit);
}

void Filter::lookUp(const Query& query, const DnsStreams::Reply& reply) {
  if (query.type == ns_t_a && gate_.mayGoByName(query.name)) return lookUpForProxy(query, reply);
  const auto answer = [this, query, reply](const Resolution& found) {
    if (query.type == ns_t_a) gate_.learn(query.name, found.addresses);
    reply(found.response.empty() ? replyTo(query, found.code, found.addresses)
                                 : relayedReplyTo(query, found.response));
  };
  outlets_.resolve({query.name, query.type}, answer, Resolver::Haste::None);
}

// The host is asked only so that the rules can judge the real addresses, and in many companies it
// never hears back. So the sandbox waits for it briefly and once, and a late answer still counts.
void Filter::lookUpForProxy(const Query& query, const DnsStreams::Reply& reply) {
  const auto answer = [this, query, reply,
                       answered = std::make_shared<bool>()](const Resolution& found) {
    // A flood of lookups must not make a private name pass for one that the host does not know.
    const std::vector<Ipv4> told =
        found.wasTurnedAway ? std::vector<Ipv4>() : gate_.learn(query.name, found.addresses);
    if (std::exchange(*answered, true)) return;
    reply(replyTo(query, told.empty() ? ns_r_servfail : ns_r_noerror, told));
  };
  if (gate_.isUnresolved(query.name)) answer({});
  outlets_.resolve({query.name, query.type}, answer, Resolver::Haste::Some);
}

void Filter::send(std::string_view frame) const {
  if (!frame.empty()) outlets_.toGuest(frame);
}

}  // namespace netbridge::broker
