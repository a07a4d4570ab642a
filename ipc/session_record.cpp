#include "ipc/session_record.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>

#include "ipc/fd.h"

namespace ipc {
namespace {

namespace fs = std::filesystem;

constexpr int kFormat = 1;
constexpr size_t kMaxRecordSize = size_t{1} << 20;

// The library would cast one to the integer that is asked for, however large it is.
bool refuseFloats(int, nlohmann::ordered_json::parse_event_t, const nlohmann::ordered_json& value) {
  if (value.is_number_float()) throw std::runtime_error("it is damaged (a number is not whole)");
  return true;
}

std::optional<SessionRecord::Counts> countsIn(const nlohmann::ordered_json& object) {
  if (!object.contains("counts")) return std::nullopt;
  const nlohmann::ordered_json& counts = object.at("counts");
  return SessionRecord::Counts{counts.at("reads"), counts.at("writes"), counts.at("blocked"),
                               counts.at("writtenBytes")};
}

StoredSession load(const fs::path& folder) {
  const std::string file = folder / kRecordFile;
  const Fd record(check(open(file.c_str(), O_RDONLY | O_CLOEXEC), file));
  const Fd lock(check(open(folder.c_str(), O_RDONLY | O_CLOEXEC), folder.native()));
  const bool live = flock(lock.get(), LOCK_SH | LOCK_NB) < 0 && errno == EWOULDBLOCK;
  try {
    return {folder, decodeRecord(readAll(record.get(), kMaxRecordSize, "cannot read it")), live};
  } catch (const std::exception& error) {
    throw std::runtime_error(fmt::format("{}: {}", file, error.what()));
  }
}

// Only the live ones and the newest can be chosen, so no more are asked.
std::vector<StoredSession> narrowed(const std::vector<StoredSession>& sessions,
                                    bool (*preferred)(const StoredSession&)) {
  std::vector<StoredSession> kept;
  for (const StoredSession& session : sessions) {
    if ((session.live || kept.empty()) && preferred(session)) kept.push_back(session);
  }
  return kept.empty() ? sessions : kept;
}

[[noreturn]] void throwUndecided(std::string problem, const std::vector<StoredSession>& sessions) {
  constexpr size_t kShown = 10;
  for (size_t i = 0; i < std::min(kShown, sessions.size()); ++i) {
    const SessionRecord& record = sessions[i].record;
    const bool died = !sessions[i].live && !record.ended();
    problem +=
        fmt::format("\n  {}  {:<12} {}", record.id, died ? "died" : record.state, record.project);
    if (!record.program.empty()) problem += "  " + record.program;
  }
  throw std::runtime_error(problem);
}

}  // namespace

std::string encodeRecord(const SessionRecord& record) {
  nlohmann::ordered_json object = {
      {"format", kFormat},
      {"id", record.id},
      {"project", record.project},
      {"transport", record.transport},
      {"state", record.state},
      {"startedMs", record.startedMs},
      {"publicKeys", record.publicKeys},
      {"count", record.count},
      {"headHash", record.headHash},
  };
  if (!record.undoes.empty()) object["undoes"] = record.undoes;
  if (!record.servedStage.empty()) object["servedStage"] = record.servedStage;
  if (!record.relayKey.empty()) object["relayKey"] = record.relayKey;
  if (!record.stage.empty()) object.update({{"stage", record.stage}, {"applies", record.applies}});
  if (!record.program.empty()) object["program"] = record.program;
  if (const auto& counts = record.counts) {
    object["counts"] = {{"reads", counts->reads},
                        {"writes", counts->writes},
                        {"blocked", counts->blocked},
                        {"writtenBytes", counts->writtenBytes}};
  }
  // JSON cannot hold every name that a folder can have.
  if (!std::ranges::all_of(record.project, isascii)) {
    object["projectBytes"] = std::vector<uint8_t>(record.project.begin(), record.project.end());
  }
  return object.dump(2, ' ', false, nlohmann::ordered_json::error_handler_t::replace) + '\n';
}

SessionRecord decodeRecord(std::string_view text) {
  try {
    const auto object = nlohmann::ordered_json::parse(text, refuseFloats);
    if (object.at("format") != kFormat) {
      throw std::runtime_error("it was written by a later version of jailbox");
    }
    const auto exact = object.value("projectBytes", std::vector<uint8_t>());
    return {
        .id = object.at("id"),
        .project = exact.empty() ? object.at("project").get<std::string>()
                                 : std::string(exact.begin(), exact.end()),
        .transport = object.at("transport"),
        .state = object.at("state"),
        .startedMs = object.at("startedMs"),
        .publicKeys = object.at("publicKeys"),
        .count = object.at("count"),
        .headHash = object.at("headHash"),
        .undoes = object.value("undoes", ""),
        .servedStage = object.value("servedStage", ""),
        .relayKey = object.value("relayKey", ""),
        .stage = object.value("stage", ""),
        .applies = object.value("applies", ""),
        .program = object.value("program", ""),
        .counts = countsIn(object),
    };
  } catch (const nlohmann::json::exception& error) {
    throw std::runtime_error(fmt::format("it is damaged ({})", error.what()));
  }
}

std::vector<fs::path> sessionRoots() {
  std::vector<fs::path> roots = xdgFolders("XDG_STATE_HOME", ".local/state");
  for (fs::path& root : roots) root /= "sessions";
  return roots;
}

std::vector<StoredSession> listSessions() {
  std::vector<StoredSession> sessions;
  for (const fs::path& root : sessionRoots()) {
    std::error_code missing;
    for (const auto& folder : fs::directory_iterator(root, missing)) {
      try {
        sessions.push_back(load(folder));
      } catch (const std::runtime_error&) {
        // One damaged session must not hide the others. Naming it shows what is wrong.
      }
    }
  }
  const auto age = [](const auto& it) { return std::tie(it.record.startedMs, it.record.id); };
  std::ranges::sort(sessions, std::greater(), age);
  // Two roots can be one folder, through a link.
  const auto same = [&](const auto& one, const auto& other) { return age(one) == age(other); };
  sessions.erase(std::unique(sessions.begin(), sessions.end(), same), sessions.end());
  return sessions;
}

std::vector<StoredSession> aroundHere(std::vector<StoredSession> sessions) {
  for (fs::path folder = fs::current_path();; folder = folder.parent_path()) {
    const auto elsewhere = [&](const auto& session) { return session.record.project != folder; };
    if (std::ranges::all_of(sessions, elsewhere) && folder != folder.root_path()) continue;
    std::erase_if(sessions, elsewhere);
    return sessions;
  }
}

std::optional<StoredSession> findSession(std::string_view id) {
  // An id can come from a stranger's log, and must not name a folder elsewhere.
  const auto plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '-'; };
  if (id.empty() || !std::ranges::all_of(id, plain)) return std::nullopt;
  for (const fs::path& root : sessionRoots()) {
    std::error_code missing;
    if (fs::exists(root / id / kRecordFile, missing)) return load(root / id);
  }
  return std::nullopt;
}

StoredSession chooseSession(std::string_view id, bool (*preferred)(const StoredSession&)) {
  if (!id.empty()) {
    if (auto session = findSession(id)) return *session;
    throwUndecided(fmt::format("there is no session {}", id), listSessions());
  }
  std::vector<StoredSession> all = listSessions();
  std::erase_if(all, [](const auto& session) { return !session.record.undoes.empty(); });
  if (all.empty()) throw std::runtime_error("there is no session yet");
  std::vector<StoredSession> here = aroundHere(all);
  if (preferred != nullptr) here = narrowed(here, preferred);
  std::vector<StoredSession> live = here.empty() ? all : here;
  // The apply of a run with --standard is live beside it, but takes no commands.
  std::erase_if(live, [](const auto& it) { return !it.live || !it.record.stage.empty(); });
  if (live.size() == 1) return live.front();
  if (!live.empty()) throwUndecided("several sessions are live; pick one with --session ID:", live);
  if (!here.empty()) return here.front();
  throwUndecided("this folder has no session; go to the project, or give --session ID:", all);
}

}  // namespace ipc
