#include "supervisor/run/network/widening.h"

#include <fmt/core.h>

#include <algorithm>

#include "ipc/bytes.h"
#include "policy/egress/ranges.h"
#include "supervisor/changes/landing.h"

namespace supervisor {
namespace {

constexpr size_t kMaxGranted = 1000;
constexpr size_t kMaxMentioned = 20;
constexpr size_t kMaxRecalled = 10;

void refuseWhatNothingOpens(const policy::HostRule& host) {
  const std::string text = host.text();
  const policy::AddressKind kind = host.address()
                                       ? policy::kindOf(*host.address())
                                       : policy::kindOfName(text.substr(0, text.find(':')));
  if (kind.reach != policy::Reach::Never) return;
  throw std::invalid_argument(fmt::format(
      "{} is {}, which nothing opens; for a server on the host, start a run with --host-port", text,
      kind.description));
}

}  // namespace

bool Widening::takes(ipc::ToSession::Reader request, const Respond& respond) {
  if (request.isAllow()) allow(request, respond);
  if (request.isPublish()) publish(request.getPublish(), respond);
  return request.isAllow() || request.isPublish();
}

// The entry is written before the broker hears of it, so that no use of the host comes first.
void Widening::allow(ipc::ToSession::Reader request, const Respond& respond) {
  const policy::HostRule host = policy::HostRule::parse(ipc::view(request.getAllow()));
  refuseWhatNothingOpens(host);
  if (parts_.rules.granted.size() == kMaxGranted) {
    throw std::invalid_argument(fmt::format("a live run takes {} more hosts at most", kMaxGranted));
  }
  const std::string text = host.text();
  if (!parts_.obstacle.empty()) throw std::invalid_argument(parts_.obstacle);
  session_.audit().log([&](ipc::LogEntry::Builder entry) {
    entry.setAllow(ipc::bytes(text));
    if (request.getFromPage()) entry.setDetail(ipc::bytes(kFromPage));
  });
  parts_.rules.grant(text);
  asked_.emplace_back(text, respond);
  parts_.allow(text);
}

void Widening::onAllowed() {
  if (asked_.empty()) throw ipc::ProtocolError("it allowed a host unasked");
  announce(fmt::format("{} is allowed until this run ends", asked_.front().first),
           asked_.front().second);
  asked_.pop_front();
}

void Widening::publish(uint16_t port, const Respond& respond) {
  const std::string text = fmt::format("Port {0} is published at http://127.0.0.1:{0}", port);
  if (parts_.ports.published().contains(port)) return reply(respond, true, text);
  parts_.ports.publish(port, [this, port, text, respond](const std::string& fault) {
    if (!fault.empty()) return reply(respond, false, fault);
    session_.audit().log([&](ipc::LogEntry::Builder entry) { entry.setPublish(port); });
    announce(text, respond);
  });
}

void Widening::announce(const std::string& text, const Respond& respond) {
  session_.audience().event(text);
  session_.controls().refresh();
  reply(respond, true, text);
}

void Widening::onRefused(ipc::LogEntry::Egress::Reader egress, std::string_view remedy) {
  const std::optional<Refusal> news = parts_.refused.add(egress, remedy);
  if (session_.isOver()) return;
  session_.controls().refresh();
  if (!news || isGranted(*news)) return;
  session_.audience().event(lineFor(*news), Audience::Tone::REFUSED);
  if (++mentioned_ <= kMaxMentioned) parts_.mention(lineFor(*news));
}

void Widening::onConsoleCame(const Respond& respond) const {
  const std::vector<Refusal> refusals = stillRefused();
  for (size_t i = std::min(refusals.size(), kMaxRecalled); i-- > 0;) {
    ipc::Draft<ipc::FromSession> message;
    message->initLine().setText(ipc::bytes(lineFor(refusals[i])));
    message->getLine().setTone(Audience::Tone::REFUSED);
    respond(message);
  }
}

void Widening::describe(ipc::FromSession::Network::Builder network) const {
  network.setMode(ipc::bytes(session_.premises().settings.run.network));
  std::vector<std::string> hosts;
  std::ranges::transform(parts_.rules.hosts, std::back_inserter(hosts), &policy::HostRule::text);
  ipc::fill(network.initAllowed(ipc::count(hosts)), hosts);

  const std::set<uint16_t>& published = parts_.ports.published();
  const std::vector<uint16_t> ports(published.begin(), published.end());
  network.setPublished({ports.data(), ports.size()});

  const std::vector<Refusal> refusals = stillRefused();
  auto refused = network.initRefused(ipc::count(refusals));
  for (unsigned i = 0; i < refused.size(); ++i) {
    refused[i].setDestination(ipc::bytes(refusals[i].destination));
    refused[i].setReason(ipc::bytes(refusals[i].reason));
    refused[i].setCount(refusals[i].count);
    refused[i].setAllowance(ipc::bytes(refusals[i].allowance));
  }
}

std::vector<Widening::Refusal> Widening::stillRefused() const {
  std::vector<Refusal> refusals;
  std::ranges::copy_if(parts_.refused.latest(), std::back_inserter(refusals),
                       [this](const Refusal& it) { return !isGranted(it); });
  return refusals;
}

bool Widening::isGranted(const Refusal& refusal) const {
  if (refusal.allowance.empty()) return false;
  const policy::HostRule wanted = policy::HostRule::parse(refusal.allowance);
  const bool isLookup = refusal.allowance.find(':') == std::string::npos;
  return std::ranges::any_of(parts_.rules.granted, [&](const policy::HostRule& rule) {
    return isLookup ? rule.covers(refusal.allowance) : rule.covers(wanted);
  });
}

// With the session, so that it can be pasted anywhere, and widens no other run.
std::string Widening::lineFor(const Refusal& refusal) const {
  std::string line = fmt::format("refused {}: {}", refusal.destination, refusal.reason);
  if (refusal.allowance.empty()) return line;
  return fmt::format("{}; to open it: jailbox allow {} --session {}", line, refusal.allowance,
                     session_.folder().record().id);
}

}  // namespace supervisor
