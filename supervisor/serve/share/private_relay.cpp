#include "supervisor/serve/share/private_relay.h"

#include <fmt/format.h>
#include <unistd.h>

#include <sstream>

#include "ipc/handover.h"
#include "ipc/session_record.h"
#include "policy/text.h"
#include "supervisor/helpers/sandbox.h"

namespace supervisor {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::milliseconds kPatience{500};
constexpr size_t kMaxText = 4096;

constexpr Option kPassedOn[] = {
    {"listen", "HOST:PORT", "Where the agent connects (default: 127.0.0.1:0, a free port)"},
    {"cert", "FILE", "Use TLS, with this certificate chain (PEM)"},
    {"key", "FILE", "The certificate's private key (PEM)"},
    {"allow-plain-http", "", "Listen beyond loopback without TLS"},
    {"url", "URL", "The URL to hand to the agent, behind a proxy or a tunnel"},
    {"proxy", "ADDR", "Believe X-Forwarded-For from this address or CIDR range"},
    {"origin", "ORIGIN", "Let web pages from there use the MCP URL"},
};

// One line, in one write.
std::istringstream lineFrom(const ipc::Fd& pipe) {
  char line[kMaxText];
  return std::istringstream(
      std::string(line, ipc::check(read(pipe.get(), line, sizeof line), "cannot hear the relay")));
}

}  // namespace

std::vector<Option> PrivateRelay::options() {
  return {std::begin(kPassedOn), std::end(kPassedOn)};
}

std::vector<std::string> PrivateRelay::argumentsFor(const Settings& settings,
                                                    const Arguments& arguments) {
  const fs::path keyFolder = ipc::xdgFolders("XDG_STATE_HOME", ".local/state").at(0) / "share";
  std::vector<std::string> words = {"--state=" + keyFolder.native(),
                                    fmt::format("--max-file-size={}", settings.limits.fileSize)};
  if (settings.access.writable) words.emplace_back("--write");
  if (!settings.supervised) words.emplace_back("--standard");
  if (!arguments.has("listen")) words.emplace_back("--listen=127.0.0.1:0");
  for (const Option& option : kPassedOn) {
    const auto given = arguments.options.find(option.name);
    if (given == arguments.options.end()) continue;
    for (const std::string& value : given->second) {
      if (value.empty()) throw UsageError(fmt::format("--{}: it is empty", option.name));
      // It starts in another folder.
      const std::string full = option.valueName == "FILE" ? fs::absolute(value).native() : value;
      words.push_back(fmt::format("--{}={}", option.name, full));
    }
  }
  return words;
}

// Returns the relay's setup and its listeners.
std::vector<ipc::Fd> PrivateRelay::prepare() {
  auto [ours, theirs] = ipc::makeSocketPair();
  auto [output, printing] = ipc::makePipe();
  ipc::Fd complaining;
  std::tie(errors_, complaining) = ipc::makePipe();
  Process start({"relay start", {}, {theirs.get(), printing.get(), complaining.get()}});
  theirs = {};
  printing = {};
  complaining = {};
  std::vector<ipc::Fd> given;
  while (ipc::Fd next = ipc::takeOver(ours)) given.push_back(std::move(next));
  if (lineFrom(output) >> invitation_.apiUrl >> buyerUrl_ >> publicKey_) return given;
  if (start.awaitExit(kPatience) == kWrongUsage) throw UsageError(complaintOf(start));
  throw std::runtime_error(complaintOf(start));
}

PrivateRelay::PrivateRelay(const Project& project) {
  const std::vector<ipc::Fd> given = prepare();
  Sandbox sandbox{project};
  for (const ipc::Fd& descriptor : given) sandbox.pass(descriptor.get());
  auto [report, reporting] = ipc::makePipe();
  ipc::Fd tied;
  ipc::Fd complaining;
  std::tie(lifeline_, tied) = ipc::makeSocketPair();
  std::tie(errors_, complaining) = ipc::makePipe();
  process_.emplace(orderFor("relay", {"confined"}, std::move(sandbox),
                            {tied.get(), reporting.get(), complaining.get()}));
  reporting = {};
  complaining = {};
  if (lineFrom(report) >> invitation_.jobId >> uid_ >> invitation_.agentToken) return;
  const std::string said = complaint();
  throw std::runtime_error(said.starts_with("bwrap") ? said + '\n' + policy::adviceForBwrap(said)
                                                     : said);
}

void PrivateRelay::admit(Settings& settings) const {
  settings.relay = buyerUrl_;
  settings.uid = uid_;
}

std::string PrivateRelay::complaintOf(Process& process) const {
  constexpr std::string_view kName = "jailbox-relay: ";
  const std::optional<int> status = process.awaitExit(kPatience);
  if (!status) return "the relay does not answer";
  const std::string said = ipc::readAll(errors_.get(), kMaxText, "cannot hear the relay");
  if (said.empty()) return "the relay " + policy::describeExit(*status);
  return std::string(policy::trim(said).substr(said.starts_with(kName) ? kName.size() : 0));
}

}  // namespace supervisor
