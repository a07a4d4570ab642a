#include "supervisor/run/channels.h"

#include <fmt/format.h>

#include "policy/confine/profiles.h"
#include "policy/text.h"
#include "supervisor/record/state_folder.h"
#include "supervisor/run/network/proxy.h"
#include "supervisor/run/stand_ins.h"
#include "supervisor/settings/diagnostics.h"
#include "supervisor/settings/env_file.h"

namespace supervisor {
namespace {

namespace fs = std::filesystem;

// They say how to draw and how to spell, and nothing about the user.
constexpr const char* kHarmlessVariables[] = {"TERM", "COLORTERM", "TERM_PROGRAM", "NO_COLOR",
                                              "TZ"};
constexpr const char* kLocaleVariables[] = {"LANG",        "LANGUAGE",   "LC_ALL",     "LC_CTYPE",
                                            "LC_MESSAGES", "LC_COLLATE", "LC_NUMERIC", "LC_TIME"};

// These replace the system's certificates, which the file must therefore hold too.
constexpr const char* kCertificateVariables[] = {"SSL_CERT_FILE", "CURL_CA_BUNDLE",
                                                 "GIT_SSL_CAINFO", "REQUESTS_CA_BUNDLE"};
constexpr const char* kSystemCertificates[] = {
    policy::kTrustedCertificates, "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem"};
constexpr const char* kFindGpgSocket =
    "gpgconf --launch gpg-agent && gpgconf --list-dirs agent-extra-socket";

// Only the keys that the agent can use, and not everybody whom the user writes to.
constexpr const char* kExportOwnKeys =
    "gpg --list-secret-keys --with-colons | sed -n 's/^fpr:*\\([0-9A-F]*\\):$/\\1/p' | xargs -r "
    "gpg --export";

// The kernel passes no longer one to a program.
constexpr size_t kMaxVariable = size_t{128} << 10;

bool isFile(const std::optional<RunSettings::Secret>& source) {
  return source && source->source == RunSettings::Secret::File;
}

// After file:$TOKEN, the path is the secret. So only one that exists is repeated.
std::string describeSource(const std::optional<RunSettings::Secret>& source) {
  if (!isFile(source)) return "";
  std::error_code missing;
  return " from " + (fs::exists(source->from, missing) ? source->from : "a file");
}

/// The host's files and folders that the sandbox sees, themselves or as a copy.
std::vector<Path> placesShown(const RunSettings& settings, const Sandbox& sandbox) {
  // The state folder holds every private home and stage.
  std::vector<Path> places = {sandbox.project.root, stateFolder()};
  for (const RunSettings::Mount& share : settings.mounts) places.emplace_back(share.path);
  places.insert(places.end(), settings.snapshots.begin(), settings.snapshots.end());
  for (const Mount& it : sandbox.mounts) {
    if (it.kind == Mount::ReadOnly || it.kind == Mount::Writable || it.kind == Mount::Copy) {
      places.emplace_back(it.source);
    }
  }
  return places;
}

void requireOutside(const Path& keyFile, const std::vector<Path>& shown) {
  const Trail file = follow(keyFile);
  for (const Path& place : shown) {
    if (!file.exists || !isWithin(file.end, follow(place).end)) continue;
    throw std::runtime_error(fmt::format(
        "the sandbox could read it in {}; keep it outside the project, the shares and the "
        "sandbox's home",
        place.native()));
  }
}

class Channels {
 public:
  Channels(HostInput host, Sandbox& sandbox, Interior& interior)
      : host_(std::move(host)), sandbox_(sandbox), interior_(interior) {}

  /// Runs `step`, which returns what to call the channel. A failure is put down to `what`.
  void open(const std::string& what, const auto& step) {
    try {
      if (std::string name = step(); !name.empty()) names_.push_back(std::move(name));
    } catch (const std::exception& error) {
      throw std::runtime_error(fmt::format("{}: {}", what, error.what()));
    }
  }

  std::vector<std::string> names() && { return std::move(names_); }

  std::string passVariable(const std::string& given) {
    const size_t equals = given.find('=');
    const std::string name = given.substr(0, equals);
    const char* value = equals == given.npos ? getenv(name.c_str()) : &given[equals + 1];
    if (value == nullptr) {
      showWarning(fmt::format("--env {}: no such variable is set", name));
      return "";
    }
    set(name, value);
    return "env " + name;
  }

  std::string passEnvFile(const std::string& file) {
    std::vector<std::string> names;
    for (const auto& [name, value] : parseEnvFile(host_.read(file))) {
      set(name, value);
      names.push_back(name);
    }
    return fmt::format("env-file {} ({})", file, fmt::join(names, " "));
  }

  std::string passSecret(const RunSettings::Secret& secret) {
    set(secret.name, parseSecret(host_.fetch(secret)));
    return "secret " + secret.name;
  }

  std::string shareSshAgent() {
    const char* socket = getenv("SSH_AUTH_SOCK");
    if (socket == nullptr) throw std::runtime_error("SSH_AUTH_SOCK is not set; start an ssh-agent");
    set("SSH_AUTH_SOCK", shareSocket(socket, inside("ssh-agent")));
    // ssh reads this besides the user's own file, to which the sandbox can still add.
    if (const fs::path known = expandHome("~/.ssh/known_hosts"); fs::exists(known)) {
      sandbox_.mounts.push_back({Mount::Text, "/etc/ssh/ssh_known_hosts2", host_.read(known)});
    }
    return "ssh-agent";
  }

  std::string shareGpgAgent() {
    const std::string socket(policy::trim(host_.run(kFindGpgSocket)));
    const std::string home = "/run/gnupg";
    sandbox_.mounts.push_back({Mount::Memory, home, "", 0700});
    interior_.writable.push_back(home);
    shareSocket(socket, home + "/S.gpg-agent");
    sandbox_.mounts.push_back({Mount::Text, home + "/pubring.gpg", host_.run(kExportOwnKeys)});
    sandbox_.mounts.push_back({Mount::Text, home + "/gpg.conf", "no-autostart\n"});
    set("GNUPGHOME", home);
    return "gpg-agent";
  }

  std::string trustCertificates(const std::string& file) {
    std::string bundle = host_.read(file);
    if (bundle.find("PRIVATE KEY") != bundle.npos)
      throw std::runtime_error("it holds a private key");
    const size_t first = bundle.find("-----BEGIN CERTIFICATE-----");
    if (first == bundle.npos) throw std::runtime_error("it holds no certificate in PEM form");
    added_ = bundle.substr(first) + "\n";
    return "ca-bundle " + file;
  }

  std::string passCredential(const RunSettings::Service& credential, const RunSettings& settings) {
    if (isFile(credential.source)) {
      requireOutside(credential.source->from, placesShown(settings, sandbox_));
    }
    keys_.push_back(fetchKey(credential, host_));
    placeStandIn(credential, sandbox_, interior_);
    return "credential " + credential.name;
  }

  /// It trusts whom the bridge does, and those of --ca-bundle.
  void startProxy(Proxy& proxy) {
    for (const std::string& key : keys_) requireUnseen(key);
    const char* chosen = getenv("SSL_CERT_FILE");
    const bool hasChosen = chosen != nullptr && *chosen != '\0';
    const std::string roots = hasChosen ? host_.read(chosen) + "\n" : systemCertificates();
    added_ += proxy.start(keys_, roots + added_, host_);
  }

  void shareCertificates() {
    if (added_.empty()) return;
    const std::string all = inside("ca-bundle.pem");
    sandbox_.mounts.push_back({Mount::Text, all, added_ + systemCertificates()});
    for (const char* name : kCertificateVariables) set(name, all);
    // Node has roots of its own, and would parse the system's at each start.
    const std::string added = inside("ca-added.pem");
    sandbox_.mounts.push_back({Mount::Text, added, added_});
    set("NODE_EXTRA_CA_CERTS", added);
  }

 private:
  static std::string inside(std::string_view name) { return fs::path(kGuestFolder) / name; }

  void set(const std::string& name, const std::string& value) {
    if (name.size() + value.size() + 2 > kMaxVariable) {
      throw std::runtime_error(name + " is longer than the 128 KiB that a variable can hold");
    }
    interior_.environment[name] = value;
  }

  std::string systemCertificates() const {
    for (const char* file : kSystemCertificates) {
      if (fs::exists(file)) return host_.read(file) + "\n";
    }
    return "";
  }

  void requireUnseen(const std::string& key) const {
    for (const auto& [name, value] : interior_.environment) {
      if (value.find(key) == value.npos) continue;
      throw std::runtime_error(
          fmt::format("the variable {} would show its key to the sandbox; do not pass that", name));
    }
    for (const std::string& word : interior_.command) {
      if (word.find(key) == word.npos) continue;
      throw std::runtime_error(
          "the command's arguments would show its key to the sandbox; let a shell in there expand "
          "the variable, as in sh -c '... $VARIABLE'");
    }
  }

  std::string shareSocket(const fs::path& socket, std::string target) {
    if (!fs::is_socket(socket)) throw std::runtime_error(socket.native() + " is not a socket");
    sandbox_.mounts.push_back({Mount::ReadOnly, target, fs::canonical(socket)});
    interior_.sockets.push_back(target);
    return target;
  }

  HostInput host_;
  Sandbox& sandbox_;
  Interior& interior_;
  std::vector<std::string> names_;
  std::vector<std::string> keys_;
  /// The certificates that the sandbox trusts besides the system's.
  std::string added_;
};

}  // namespace

std::vector<std::string> commandsOfChannels(const RunSettings& settings) {
  std::vector<std::string> commands;
  if (settings.gpgAgent) commands = {kFindGpgSocket, kExportOwnKeys};
  const auto add = [&](const std::optional<RunSettings::Secret>& it) {
    if (it && it->source == RunSettings::Secret::Command) commands.push_back(it->from);
  };
  std::ranges::for_each(settings.secrets, add);
  std::ranges::for_each(settings.credentials, add, &RunSettings::Service::source);
  return commands;
}

std::vector<std::string> openChannels(const RunSettings& settings, HostInput host, Proxy* proxy,
                                      Sandbox& sandbox, Interior& interior) {
  const auto pass = [&](const char* name) {
    if (const char* value = getenv(name)) interior.environment[name] = value;
  };
  std::ranges::for_each(kHarmlessVariables, pass);
  // An image seldom has the host's locale.
  if (!interior.inImage) std::ranges::for_each(kLocaleVariables, pass);
  Channels channels(std::move(host), sandbox, interior);
  for (const std::string& file : settings.envFiles) {
    channels.open("the env file " + file, [&] { return channels.passEnvFile(file); });
  }
  for (const std::string& variable : settings.variables) {
    channels.open("--env", [&] { return channels.passVariable(variable); });
  }
  for (const RunSettings::Secret& secret : settings.secrets) {
    channels.open("the secret " + secret.name + describeSource(secret),
                  [&] { return channels.passSecret(secret); });
  }
  if (settings.clipboard) channels.open("--clipboard", [] { return "clipboard (write)"; });
  if (settings.sshAgent) channels.open("--ssh-agent", [&] { return channels.shareSshAgent(); });
  if (settings.gpgAgent) channels.open("--gpg-agent", [&] { return channels.shareGpgAgent(); });
  if (const std::string& file = settings.caBundle; !file.empty()) {
    channels.open("the CA bundle " + file, [&] { return channels.trustCertificates(file); });
  }
  for (const RunSettings::Service& credential : settings.credentials) {
    channels.open("the credential " + credential.name + describeSource(credential.source),
                  [&] { return channels.passCredential(credential, settings); });
  }
  if (proxy != nullptr) {
    channels.open("--credential", [&] {
      channels.startProxy(*proxy);
      return "";
    });
  }
  channels.shareCertificates();
  return std::move(channels).names();
}

}  // namespace supervisor
