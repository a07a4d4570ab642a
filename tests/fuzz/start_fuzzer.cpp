// KIND|TEXT: what the start of a run reads. An image's name, manifests and layers, a
// .dockerignore, a kernel, an agent's login and settings, and the files of version and package
// managers.

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <toml++/toml.h>

#include <numeric>

#include "policy/lines.h"
#include "policy/refusal.h"
#include "supervisor/run/agent/account.h"
#include "supervisor/run/image/reference.h"
#include "supervisor/run/imager/context.h"
#include "supervisor/run/imager/layers.h"
#include "supervisor/run/imager/pull.h"
#include "supervisor/run/imager/tools.h"
#include "supervisor/run/view/address_records.h"
#include "supervisor/run/view/cache_secrets.h"
#include "supervisor/run/view/pnpm_store.h"
#include "supervisor/run/view/version_choices.h"
#include "supervisor/run/vm/boot/modules.h"
#include "supervisor/run/vm/kernel.h"
#include "supervisor/settings/command_line.h"
#include "supervisor/settings/gateways.h"
#include "tests/fuzz/target.h"
#include "tests/unit/support/scratch.h"

namespace {
std::array<std::string_view, 3> documents;
size_t documentsTaken = 0;
}  // namespace

// In place of skopeo, and of the files that it writes: each reader gets the next document.
std::string imager::runTool(const std::vector<std::string>& words,
                            const std::vector<std::string>& /*variables*/) {
  if (words.at(0) == "umoci") throw std::runtime_error("nothing is unpacked here");
  return readSmallFile({});
}
std::string imager::readSmallFile(const std::filesystem::path& /*file*/) {
  return std::string(documents.at(documentsTaken++ % documents.size()));
}

namespace fuzz {
namespace {

using Json = nlohmann::json;
using std::runtime_error;
using std::filesystem::path;

constexpr size_t kTarBlock = 512;
constexpr uint64_t kMaxImage = 1 << 16;

struct Home : support::Scratch {
  Home() {
    for (const char* file : {"project/a.c", "project/src/b.c", "project/.dockerignore"}) {
      write(file, "");
    }
    create_directories(*this / "state/jailbox");
    clearenv();
    setenv("HOME", path().c_str(), 1);
    setenv("XDG_STATE_HOME", (*this / "state").c_str(), 1);
    // Most inputs earn a warning. The fuzzer and the sanitizers keep the real stream.
    stderr = fopen("/dev/null", "we");
  }
};

const Home& home() {
  static const Home home;
  return home;
}

void checkManifests(std::string_view text) {
  const imager::Puller puller(home().path(), {}, kMaxImage);
  documents = fields<3>(text);
  documentsTaken = 0;
  unless<runtime_error>([&] { return puller.fetch("docker://a.test/a@1"), true; });
  documentsTaken = 0;
  unless<runtime_error>([&] { return puller.unpack(home() / "root"); });
}

/// A header with a good checksum, which chance alone would seldom give, and the content.
std::string tarEntry(char type, std::string_view name, std::string_view link,
                     std::string_view content) {
  std::string entry(kTarBlock, '\0');
  const auto put = [&](size_t at, std::string_view field) { field.copy(&entry[at], 100); };
  put(0, name);
  put(124, fmt::format("{:011o}", content.size()));
  put(148, fmt::format("{:8}{}", "", type));
  put(157, link);
  put(257, "ustar  ");
  const auto add = [](unsigned sum, unsigned char byte) { return sum + byte; };
  put(148, fmt::format("{:06o}{}", std::accumulate(entry.begin(), entry.end(), 0U, add), '\0'));
  return entry.append(content).append(-content.size() % kTarBlock, '\0');
}

bool isAdmitted(std::string_view layer) {
  home().write("layer", layer);
  imager::Room room(kMaxImage, home().path());
  return unless<runtime_error>([&] { return imager::vetLayer(home() / "layer", room), true; })
      .has_value();
}

bool climbsOut(std::string_view name) {
  int depth = 0;
  for (const path& part : path(name).relative_path()) {
    depth += part == ".." ? -1 : part != "." && !part.empty();
    if (depth < 0) return true;
  }
  return false;
}

/// Each line is TYPE|NAME|LINK|CONTENT.
void checkLayer(std::string_view text) {
  isAdmitted(text);
  std::string layer;
  bool isPlain = true;
  bool leadsOut = false;
  while (!text.empty()) {
    const auto [type, name, link, content] = fields<4>(policy::takeLine(text));
    layer += tarEntry(type.empty() ? '0' : type[0], name, link, content);
    isPlain &= type == "0" && !name.ends_with('/') && name.size() < 100;
    isPlain &= name.find('\0') == name.npos;
    leadsOut |= isPlain && climbsOut(name);
  }
  require(!isAdmitted(layer) || !leadsOut);
}

/// No rule outweighs a later one: a file that is taken back in counts for the build.
void checkDockerIgnore(std::string_view text) {
  const std::string rules = fmt::format("{}\n!src/b.c", text);
  documents.fill(rules);
  const auto survey = [](std::string_view bytes) {
    home().write("project/src/b.c", bytes);
    return unless<policy::Refused>([] { return imager::surveyContext(home() / "project", "a.c"); });
  };
  const auto before = survey("");
  require(!before || survey("more") != before);
}

/// Of mise's settings, only versions go inside, and none that is an address.
void checkVersionChoices(std::string_view text) {
  using namespace supervisor;
  for (const char* file : {".config/mise/config.toml", "rustup/settings.toml", ".asdfrc",
                           ".config/uv/.python-version"}) {
    home().write(file, text);
  }
  const Project project{.root = home() / "project"};
  const Shares shares(project, {});
  Layout layout;
  Scratch scratch;
  Shelf shelf(layout, scratch, shares, project, home().path());
  Interior interior{.environment = {{"ASDF_DATA_DIR", "/a"},
                                    {"MISE_DATA_DIR", "/m"},
                                    {"RUSTUP_HOME", home() / "rustup"}}};
  carryVersionChoices(shelf, interior);

  const toml::table inside =
      toml::parse_file(layout.find("/etc/mise/config.toml").value().native());
  require(inside.size() == 2);
  for (const auto& [name, versions] : *inside["tools"].as_table()) {
    for (const toml::node& version : *versions.as_array()) {
      require(version.value<std::string>().value().find("://") == text.npos);
    }
  }
}

void checkPackageSettings(const std::string& text) {
  for (const char* file : {".config/pnpm/config.yaml", ".npmrc"}) home().write(file, text);
  require(supervisor::pnpmStoreOf(home() / "project", home().path()).is_absolute());
  // No line hides a token on the next.
  home().write(".npmrc", text + "\nregistry=https://me@a.test/");
  require(whereTokenIsSet(supervisor::CacheKind{.settings = ".npmrc"}, home().path()) ==
          "~/.npmrc");
}

bool isFoundInCache(supervisor::AddressRecords::Format format, std::string_view record) {
  home().write("cache/index.db", record);
  return !supervisor::recordsWithTokens({"index.db", format}, home() / "cache").empty();
}

/// BEFORE|AFTER. Nothing around a record hides its token.
void checkCacheRecords(std::string_view text) {
  using Records = supervisor::AddressRecords;
  const auto [before, after] = fields<2>(text);
  const auto amid = [around = std::pair(before, after)](std::string_view record) {
    return fmt::format("{}{}{}", around.first, record, around.second);
  };
  require(isFoundInCache(Records::Properties, amid("\nhttps\\://me@a.test/.lastUpdated=1")));
  require(isFoundInCache(Records::PnpmIndex, amid("\thttps://me@a.test/a.tgz")));
  const bool isFound =
      isFoundInCache(Records::NpmContent, amid(R"("tarball":"https:\/\/me@a.test\/a.tgz")"));
  // Only a list's first address counts, and a package is no list.
  require(isFound || before.find('"') != before.npos || before.starts_with("\x1f\x8b"));
}

/// What a parser of JSON finds at `/*/key`.
std::map<std::string, std::string> keysIn(const Json& login) {
  std::map<std::string, std::string> keys;
  for (const auto& it : login.items()) {
    if (it.value().contains("key") && it.value()["key"].is_string()) {
      keys.emplace(it.key(), it.value()["key"]);
    }
  }
  return keys;
}

/// An `@` is spelled in two ways. If the agent then finds another key, it is another account.
void checkLogin(std::string_view text) {
  const supervisor::Preset preset{.accountMembers = {"/*/key"}};
  accountOf(text, preset);
  // The fuzzer learns the spellings from comparisons.
  if (text.find('~') != text.npos) return;
  std::string logins[] = {std::string(text), std::string(text)};
  std::ranges::replace(logins[1], '@', '~');
  Json login = Json::parse(logins[0], nullptr, false);
  if (!login.is_object()) return;
  if (keysIn(login) != keysIn(Json::parse(logins[1]))) {
    require(accountOf(logins[0], preset) != accountOf(logins[1], preset));
  }
  // Neither a renewal nor the layout makes it another.
  const std::string account = accountOf(login.dump(), preset);
  if (login.contains("renewed")) return;
  login["renewed"] = {{"access", login.dump()}};
  require(accountOf(login.dump(1, '\t'), preset) == account);
}

/// Wherever opencode finds a gateway, so do we.
void checkGateway(std::string_view text) {
  home().write(".config/opencode/opencode.json", text);
  const bool isFound = !supervisor::fileThatNamesGateway("openai", "opencode", {}).empty();
  const Json settings = Json::parse(text, nullptr, false, /*ignore_comments=*/true);
  const bool isNamed = settings.contains("/provider/openai/options/baseURL"_json_pointer);
  // Nobody spells a name with escapes.
  require(isFound || !isNamed || text.find("\\u") != text.npos);
}

/// Skopeo is asked for the image, and at the registry, that we have read in its name.
void checkImageName(const std::string& text) {
  using supervisor::ImageReference;
  const auto image = unless<supervisor::UsageError>([&] { return ImageReference::parse(text); });
  if (!image || image->isFile() || text.size() > 400) return;
  const ImageReference again = ImageReference::parse(image->forSkopeo(""));
  require(again.registry == image->registry && again.repository == image->repository);
  require(again.digest == image->digest && again.isOnLoopback() == image->isOnLoopback());
}

/// A kernel's release is one name in a path, and no line of depmod's spoils another.
void checkKernel(const std::string& text) {
  home().write("boot/vmlinuz", std::string(0x200, '\0') + text);
  const auto kernel = unless<runtime_error>([] {
    return supervisor::Kernel::find(home() / "boot/vmlinuz", {.root = home() / "project"});
  });
  require(!kernel || path(kernel->release).filename() == kernel->release);
  const std::vector<std::string> files = vm::filesOfModule(text + "\na/b-c.ko.xz: d e", "b_c");
  require(!vm::filesOfModule(text, "b_c").empty() ||
          files == std::vector<std::string>{"e", "d", "a/b-c.ko.xz"});
  require(vm::modulesKnownAs(text + "\nalias fs-* b", "fs-a").back() == "b");
}

}  // namespace

void check(std::string_view input) {
  const auto [kind, text] = fields<2>(input);
  if (kind == "manifests") checkManifests(text);
  if (kind == "layer") checkLayer(text);
  if (kind == "ignore") checkDockerIgnore(text);
  if (kind == "versions") checkVersionChoices(text);
  if (kind == "packages") checkPackageSettings(std::string(text));
  if (kind == "records") checkCacheRecords(text);
  if (kind == "login") checkLogin(text);
  if (kind == "gateway") checkGateway(text);
  if (kind == "image") checkImageName(std::string(text));
  if (kind == "kernel") checkKernel(std::string(text));
}

}  // namespace fuzz
