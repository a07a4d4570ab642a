#include "supervisor/buyer/web/questions.h"

#include <stdexcept>

#include "ipc/bytes.h"
#include "supervisor/buyer/extension.h"

namespace supervisor::web {

using ipc::bytes;

void writeRequest(const Json& question, ipc::ToSession::Builder request) {
  const std::string ask = question.at("ask");
  const auto text = [&](const char* name) { return question.value(name, ""); };
  request.setFromPage(true);
  if (ask == "inspect") return request.setInspect(bytes(text("id")));
  if (ask == "allow") return request.setAllow(bytes(text("host")));
  if (ask == "approve") {
    auto approval = request.initApprove();
    approval.setId(bytes(text("id")));
    approval.setWholeFolder(!text("folder").empty());
    approval.setFolder(bytes(text("folder")));
    return approval.setRemovals(question.value("removals", false));
  }
  if (ask == "reject") {
    auto rejection = request.initReject();
    rejection.setId(bytes(text("id")));
    return rejection.setReason(bytes(text("reason")));
  }
  if (ask != "extend") throw std::runtime_error("a session takes no such question");
  const auto extension = request.initExtend();
  for (const auto& limit : question.at("limits").items()) {
    setExtension(extension, limit.key(), limit.value().get<std::string>());
  }
}

std::vector<size_t> markedIn(const Json& question, const Marks& marks) {
  std::vector<size_t> indexes;
  for (const std::string mark : question.at("marks")) {
    if (marks.contains(mark)) indexes.push_back(marks.at(mark));
  }
  return indexes;
}

std::vector<Tick> ticksIn(const Json& question, const Marks& marks) {
  std::vector<Tick> ticks;
  for (const Json& it : question.at("ticks")) {
    const auto found = marks.find(it.at("mark"));
    if (found == marks.end()) continue;
    Tick& tick = ticks.emplace_back(Tick{found->second, it.at("own"), it.at("shown")});
    if (it.contains("edits")) tick.part = {it.at("edits"), it.at("withMode")};
  }
  return ticks;
}

std::vector<PartToDiscard> partsIn(const Json& question, const Marks& marks) {
  std::vector<PartToDiscard> parts;
  for (const Json& it : question.at("parts")) {
    const auto found = marks.find(it.at("mark"));
    if (found != marks.end()) parts.push_back({found->second, it.at("edits"), it.at("withMode")});
  }
  return parts;
}

}  // namespace supervisor::web
