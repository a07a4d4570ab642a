#include "supervisor/run/agent/agent_home.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <cstdlib>
#include <map>

#include "policy/text.h"
#include "policy/units.h"
#include "supervisor/record/files.h"
#include "supervisor/record/trees.h"
#include "supervisor/settings/diagnostics.h"

namespace supervisor {
namespace {

constexpr std::chrono::seconds kLoginInterval{1};
constexpr size_t kMaxNamedCopies = 3;

// As both JSON and TOML read it.
std::string asQuotedString(std::string_view text) {
  std::string quoted = "\"";
  for (const unsigned char c : policy::toValidUtf8(text)) {
    const bool isSpecial = c < ' ' || c == '"' || c == '\\' || c == 0x7f;
    quoted += isSpecial ? fmt::format("\\u{:04x}", c) : std::string(1, static_cast<char>(c));
  }
  return quoted + '"';
}

void fillIn(std::string& text, std::string_view blank, std::string_view value) {
  const size_t at = text.find(blank);
  if (at != text.npos) text.replace(at, blank.size(), asQuotedString(value));
}

const char* openaiUrl() {
  for (const char* name : {"OPENAI_BASE_URL", "OPENAI_API_BASE"}) {
    if (const char* url = getenv(name); url != nullptr && *url != '\0') return url;
  }
  return "https://api.openai.com/v1";
}

}  // namespace

AgentHome::AgentHome(const SettingsCopy::Order& order, bool sharesLogin)
    : preset_(order.preset),
      root_(order.project.root),
      home_(order.privateHome),
      copy_(SettingsCopy::refresh(order)) {
  for (const std::string& line : copy_.replaced) showDetail("replaced: " + line);
  for (const std::string& line : copy_.leftOut) showDetail("left out: " + line);
  if (sharesLogin && !preset_.logins.empty()) login_.emplace(preset_, home_, root_);
  for (const Preset::File& file : preset_.files) {
    if (isDue(file) && !file.place.starts_with('/')) seed(file);
  }
}

bool AgentHome::isDue(const Preset::File& file) const {
  return file.when != Preset::File::WithLoginOnly || (login_ && login_->exists());
}

std::string AgentHome::textOf(const Preset::File& file) const {
  std::string text = file.text;
  fillIn(text, "{openai_url}", openaiUrl());
  fillIn(text, "{project}", root_.native());
  return text;
}

void AgentHome::seed(const Preset::File& file) const {
  const Path place = file.place;
  const ipc::Fd folder = makeWay(openWithoutLinks(home_, O_PATH).get(), place);
  if (statusOf(place.filename(), folder.get())) return;
  replaceFile(folder.get(), place.filename().native(), bytesOf(textOf(file)));
}

void AgentHome::furnish(Sandbox& sandbox, Interior& interior) const {
  std::map<std::string, std::string> texts;
  for (const Preset::File& file : preset_.files) {
    if (isDue(file) && file.place.starts_with('/')) texts[file.place] += textOf(file);
  }
  for (const auto& [place, text] : texts)
    sandbox.mounts.push_back({Mount::File, place, text, 0644});
  for (const std::string& variable : preset_.env) {
    const size_t equals = variable.find('=');
    interior.environment[variable.substr(0, equals)] = variable.substr(equals + 1);
  }
}

std::vector<Term> AgentHome::terms() const {
  std::vector<Term> terms = {{"Agent", preset_.title}};
  if (copy_.files > 0) {
    terms[0].text += fmt::format(", with a copy of your settings ({})",
                                 policy::formatCount(copy_.files, "file"));
  }
  terms.push_back({"Replaced", policy::listSome(copy_.replaced, kMaxNamedCopies)});
  terms.push_back({"Left out", policy::listSome(copy_.leftOut, kMaxNamedCopies)});
  if (login_ && !login_->caveat().empty()) {
    terms.push_back({"Login", "not that of your other projects: " + login_->caveat()});
  } else if (login_ && login_->exists()) {
    terms.push_back({"Login", "its own, which it can read; kept in " + login_->folder().native()});
  }
  return terms;
}

std::vector<policy::PathGrant> AgentHome::grants() const {
  if (!login_) return {};
  std::vector<policy::PathGrant> grants;
  for (const Path& folder : login_->folders()) grants.push_back({folder, policy::Rights::Write});
  return grants;
}

void AgentHome::serve(ipc::Loop& loop) {
  if (!login_) return;
  timer_.emplace(loop);
  exchangeLater();
}

// What fails is tried again, and is told if it still fails at the end.
void AgentHome::exchangeLater() {
  timer_->start(kLoginInterval, [this] {
    login_->exchange();
    exchangeLater();
  });
}

std::vector<std::string> AgentHome::end() {
  timer_.reset();
  if (!login_) return {};
  std::vector<std::string> warnings;
  if (const std::string fault = login_->exchange(); !fault.empty()) {
    warnings.push_back(fmt::format("cannot share the login of {}: {}", preset_.title, fault));
  }
  if (login_->hasMadeFirst()) {
    warnings.push_back(fmt::format(
        "your other projects will use the login that {} got here; if you did not log in, delete {}",
        preset_.title, login_->folder().native()));
  }
  return warnings;
}

}  // namespace supervisor
