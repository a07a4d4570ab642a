// The clerks that tell of sessions, and steer them.

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "ipc/bytes.h"
#include "ipc/web.capnp.h"
#include "policy/budget.h"
#include "policy/confine/last_words.h"
#include "policy/confine/profiles.h"
#include "policy/confine/web_profile.h"
#include "supervisor/buyer/client.h"
#include "supervisor/buyer/status_json.h"
#include "supervisor/buyer/web/clerks.h"
#include "supervisor/buyer/web/line.h"
#include "supervisor/buyer/web/questions.h"
#include "supervisor/buyer/web/stage_key.h"
#include "supervisor/helpers/launcher.h"
#include "supervisor/helpers/process.h"
#include "supervisor/record/files.h"
#include "supervisor/record/listing.h"
#include "supervisor/record/state_folder.h"

namespace supervisor::web {
namespace {

using ipc::copy;

constexpr size_t kMaxPastSessions = 1000;
constexpr size_t kLogPiece = size_t{2} << 20;

ipc::StoredSession sessionNamed(const std::string& id) {
  if (auto session = ipc::findSession(id)) return *session;
  throw std::runtime_error("there is no such session");
}

Json describeStored(const ipc::StoredSession& session) {
  const ipc::SessionRecord& record = session.record;
  Json json = {{"id", record.id},
               {"project", record.project},
               {"kind", record.transport},
               {"state", shownState(session)},
               {"live", session.live},
               {"startedMs", record.startedMs},
               {"program", record.program},
               {"stage", record.stage.empty() ? record.servedStage : record.stage},
               {"applies", record.applies},
               {"undoes", record.undoes}};
  if (const auto& counts = record.counts; counts && !session.live) {
    json["counts"] = {
        {"reads", counts->reads}, {"writes", counts->writes}, {"blocked", counts->blocked}};
  }
  return json;
}

Json describeFolder(const StageFolder& stage) {
  // What a review notes, and what it discards, goes into that folder.
  std::error_code gone;
  const auto touched = last_write_time(stage.data(), gone).time_since_epoch().count();
  return {
      {"key", keyOf(stage)},    {"name", stage.name()},       {"project", stage.project().native()},
      {"live", stage.isLive()}, {"lastRun", stage.lastRun()}, {"touched", std::to_string(touched)}};
}

Json survey() {
  Json json = {{"sessions", Json::array()}, {"stages", Json::array()}};
  for (const ipc::StoredSession& session : ipc::listSessions()) {
    Json& sessions = json["sessions"];
    if (session.live || sessions.size() < kMaxPastSessions) {
      sessions.push_back(describeStored(session));
    }
  }
  for (const StageFolder& stage : StageFolder::all()) {
    json["stages"].push_back(describeFolder(stage));
  }
  return json;
}

void answerWithPrompt(Line& line, ipc::FromSession::Prompt::Reader prompt) {
  constexpr std::string_view kKinds[] = {"create", "modify", "delete", "move", "makeFolder"};
  line.answer(
      {{"done", true},
       {"tool", copy(prompt.getTool())},
       {"kind", std::span(kKinds)[static_cast<size_t>(prompt.getKind())]},
       {"path", copy(prompt.getPath())},
       {"from", copy(prompt.getFrom())},
       {"folder", copy(prompt.getFolder())},
       {"notes", copy(prompt.getNotes())},
       {"warnings", copy(prompt.getWarnings())},
       {"oldSize", prompt.getOldSize()},
       {"newSize", prompt.getNewSize()},
       {"parts", {prompt.getBefore().size(), prompt.getAfter().size()}}},
      copy(prompt.getBefore()).append(ipc::view(prompt.getAfter())) + copy(prompt.getDiff()));
}

// The page has a button for each of these, and no field to type a host into.
void requireRefused(const Json& status, const Json& host) {
  const auto opensIt = [&](const Json& refusal) { return refusal.at("allowance") == host; };
  if (const Json& network = status.at("network"); !network.is_null()) {
    const Json& refused = network.at("refused");
    if (std::any_of(refused.begin(), refused.end(), opensIt)) return;
  }
  throw std::runtime_error("that host is not among those that are refused; use jailbox allow");
}

std::string contentsOf(const ipc::Fd& file) {
  ipc::check(lseek(file.get(), 0, SEEK_SET), "lseek");
  return ipc::readAll(file.get(), ipc::LineMessage::MAX_ANSWER, "cannot read what was printed");
}

}  // namespace

void surveyAll(Line& line, const std::string& /*nothing*/) {
  std::vector<policy::PathGrant> grants;
  for (const Path& state : stateFolders()) grants.push_back({state, policy::Rights::Read});
  // A stage that cannot be read was named at the start, and would be again at each look.
  policy::sendLastWordsTo(ipc::check(dup(STDERR_FILENO), "dup"));
  ipc::check(dup2(openIn(AT_FDCWD, "/dev/null", O_WRONLY).get(), STDERR_FILENO), "dup2");
  confineForGood(policy::surveyProfile(grants));
  while (true) {
    line.awaitQuestion();
    line.answerChange(survey);
  }
}

// It does not attach: a tab that has been forgotten must not pass for a buyer who is watching.
void attendSession(Line& line, const std::string& id) {
  const ipc::StoredSession stored = sessionNamed(id);
  ipc::Channel session(reach(stored), ipc::largeFrame(policy::kFileSizeCeiling));
  confineForGood(policy::controlClientProfile());
  const auto ask = [&](ipc::Draft<ipc::ToSession>& request) {
    session.send(request);
    // Or this would wait for a stopped session long after the page has gone.
    line.awaitInputOn(session.fd());
    if (std::optional<ipc::Frame> frame = session.receive()) return std::move(*frame);
    throw std::runtime_error("the session has ended");
  };
  const auto status = [&] {
    ipc::Draft<ipc::ToSession> request;
    request->setStatus();
    const ipc::Frame frame = ask(request);
    Json json = statusAsJson(frame.as<ipc::FromSession>().getStatus(), stored.record);
    // The page counts down by itself.
    json.erase("secondsLeft");
    json["deadlineMs"] = frame.as<ipc::FromSession>().getStatus().getDeadlineMs();
    return json;
  };
  while (true) {
    const Json question = line.question();
    if (question.at("ask") == "next") {
      line.answerChange(status);
      continue;
    }
    if (question.at("ask") == "allow") requireRefused(status(), question.at("host"));
    ipc::Draft<ipc::ToSession> request;
    writeRequest(question, *request);
    const ipc::Frame frame = ask(request);
    if (const auto message = frame.as<ipc::FromSession>(); message.isPrompt()) {
      answerWithPrompt(line, message.getPrompt());
    } else {
      const auto reply = message.getReply();
      line.answer({{"done", reply.getDone()}, {"message", copy(reply.getMessage())}});
    }
  }
}

// The page gets the bytes as they are, and parses them itself.
void followLog(Line& line, const std::string& id) {
  const ipc::Fd log =
      openIn(AT_FDCWD, (sessionNamed(id).folder / ipc::kLogFile).native(), O_RDONLY);
  confineForGood(policy::controlClientProfile());
  const auto readOn = [&] { return ipc::readAll(log.get(), kLogPiece, "cannot read the log"); };
  while (true) {
    line.awaitQuestion();
    std::string piece = readOn();
    for (; piece.empty(); piece = readOn()) line.rest();
    line.answer(Json::object(), piece);
  }
}

void runCommand(Line& line, const std::string& id, std::vector<std::string> words) {
  words.push_back("--session=" + sessionNamed(id).record.id);
  presentCharter({.ownArguments = std::move(words)});
  line.awaitQuestion();
  const ipc::Fd output = ipc::makeMemoryFile("");
  const ipc::Fd errors = ipc::makeMemoryFile("");
  Process command({"jailbox", {}, {Process::kNothing, output.get(), errors.get()}});
  confineForGood(policy::undoProfile({}));
  // An undo is seen through, even if the page leaves.
  std::optional<int> status;
  while (!status) status = command.awaitExit(std::chrono::hours(1));
  line.answer({{"status", *status}, {"errors", contentsOf(errors)}}, contentsOf(output));
}

}  // namespace supervisor::web
