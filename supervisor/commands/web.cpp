
#include "policy/port.h"
#include "supervisor/buyer/web/page_host.h"
#include "supervisor/commands/commands.h"

namespace supervisor {
namespace {

uint16_t portToListenOn(std::string_view address) {
  const size_t colon = address.rfind(':');
  const std::string_view host = address.substr(0, colon);
  const std::optional<uint16_t> port = policy::parsePortOrZero(address.substr(colon + 1));
  if (colon == address.npos || !port) {
    throw UsageError("--listen takes 127.0.0.1:PORT, with a port up to 65535");
  }
  if (host != "127.0.0.1" && host != "localhost" && host != "[::1]") {
    throw UsageError(
        "--listen: the page is served only at 127.0.0.1; from another machine, reach it with "
        "ssh -L PORT:127.0.0.1:PORT");
  }
  return *port;
}

int run(const Arguments& arguments) {
  web::hostPage({arguments.has("listen") ? portToListenOn(arguments.value("listen")) : uint16_t{0},
                 arguments.has("json")});
  return kSuccess;
}

}  // namespace

Command webCommand() {
  return {"web",
          "",
          "Watch sessions and review changes in the browser",
          {
              {"listen", "127.0.0.1:PORT", "Where to serve the page (default: a free port)"},
              {"json", "", "Print the link as JSON, and open no browser"},
          },
          run};
}

}  // namespace supervisor
