#include "supervisor/buyer/widening.h"

#include <stdexcept>

#include "ipc/bytes.h"
#include "policy/egress/host_rule.h"
#include "policy/port.h"
#include "policy/text.h"

namespace supervisor {

void writeAllow(std::string_view host, ipc::ToSession::Builder request) {
  if (policy::trim(host).empty()) {
    throw std::invalid_argument("name a host, like example.com or example.com:443");
  }
  request.setAllow(ipc::bytes(policy::HostRule::parse(host).text()));
}

void writePublish(std::string_view port, ipc::ToSession::Builder request) {
  const std::optional<uint16_t> number = policy::parsePort(policy::trim(port));
  if (!number) {
    throw std::invalid_argument("name one port, from 1 to 65535; it is the same on the host");
  }
  request.setPublish(*number);
}

}  // namespace supervisor
