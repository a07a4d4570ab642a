// MESSAGE|TEXT: a client's JSON-RPC line, through the tools of both dialects. TEXT is what the
// worker then finds: a file's content, a name or a matching line. Every answer is one line of JSON
// with the caller's id, and fits its room.

#include <nlohmann/json.hpp>

#include "ipc/bytes.h"
#include "ipc/frame.h"
#include "netbridge/bridge/junction41/payloads.h"
#include "netbridge/protocol/junction41/tools.h"
#include "netbridge/protocol/mcp/batch.h"
#include "netbridge/protocol/mcp/dispatcher.h"
#include "netbridge/protocol/mcp/tools.h"
#include "policy/text.h"
#include "tests/fuzz/target.h"

namespace fuzz {
namespace {

using namespace netbridge;
using ipc::bytes;
// Not the library that is under test, so that one checks the other.
using Json = nlohmann::json;

constexpr uint64_t kMaxFileSize = 64;
constexpr Room kRoom{4096};

void fillResult(ipc::Action::Reader action, std::string_view found, ipc::Result::Builder result) {
  const std::string text = policy::toValidUtf8(found);
  result.setPath(action.getPath());
  if (action.isMalformed()) {
    result.initRefusal().setMessage(action.getMalformed());
  } else if (action.isRead()) {
    result.initContent().setBytes(bytes(action.getRead().getAsText() ? text : found));
  } else if (action.isList() || action.isWalk()) {
    for (auto item : result.initEntries().initItems(3)) item.setPath(bytes(found));
  } else if (action.isSearch()) {
    for (auto line : result.initMatches().initLines(3)) {
      line.setPath(bytes(found));
      line.setText(bytes(text));
    }
  } else if (action.isStat()) {
    result.initInfo();
  } else {
    result.initChanged().setDiff(bytes(text));
  }
}

void requireAnswer(const std::string& line, const Json& id) {
  require(line.find('\n') == std::string::npos && Json::parse(line).value("id", Json()) == id);
}

void serve(const mcp::ToolRequest& request, bool isMcp, std::string_view found) {
  const Setting setting{true, kMaxFileSize, isMcp ? "/project" : ""};
  ToolCall call(isMcp ? mcp::tools() : junction41::tools(), request.name, request.arguments,
                request.fault, setting, kRoom);
  for (size_t step = 0; step < call.steps(); ++step) {
    ipc::Draft<ipc::FromBridge::Call> sent;
    call.fill(step, *sent);
    const ipc::Action::Reader action = sent->getAction();
    require(!action.isUnset() && (request.fault.empty() || action.isMalformed()));
    if (action.isWrite() || action.isEdit() || action.isMove() || action.isRemove()) {
      require(call.tool()->effect != Effect::Reads);
    }
    require(!action.isWrite() || action.getWrite().size() <= kMaxFileSize);

    ipc::Draft<ipc::ToBridge::Answer> answer;
    fillResult(action, found, answer->getResult());
    const std::optional<Reply> reply = call.take(step, answer->getResult());
    require(reply.has_value() == (step + 1 == call.steps()));
    if (!reply) continue;
    const std::string& id = request.caller.id;
    requireAnswer(isMcp ? mcp::toolResponse(request.caller, *reply)
                        : junction41::resultPayload(id, call, *reply, *answer),
                  Json::parse(id));
    const bool showsFindings = action.isRead() || action.isList() || action.isSearch();
    require(!showsFindings || reply->isError || kRoom.holds(reply->text()));
  }
}

/// Its answers come back as one array, with one for each call at least.
void checkBatch(Message message) {
  const auto outcomes =
      mcp::dispatchBatch(std::move(message), [](const Tool&) { return true; }, {});
  std::optional<std::string> answers;
  mcp::Batch batch(outcomes, [&](std::string json) { answers = std::move(json); });
  size_t calls = 0;
  for (const mcp::Outcome& outcome : outcomes) {
    const auto* request = std::get_if<mcp::ToolRequest>(&outcome);
    if (request == nullptr) continue;
    require(!answers);
    batch.answer(request->caller, mcp::toolResponse(request->caller, Reply::error("no")));
    ++calls;
  }
  batch.finishIfWhole();
  require(answers.value().empty() ? calls == 0 : Json::parse(*answers).size() >= calls);
}

}  // namespace

void check(std::string_view input) {
  const auto [line, found] = fields<2>(input);
  MessageBuffer buffer(kMaxFileSize);
  buffer.append(line);
  const Message message = buffer.parse();
  if (mcp::isBatch(message, mcp::kBatchVersion)) checkBatch(message);
  const mcp::Outcome outcome = mcp::dispatch(message, true);
  const Json asked = Json::parse(json::serialize(field(message.value, "id")));
  if (const auto* response = std::get_if<mcp::Response>(&outcome)) {
    const Json id = Json::parse(response->json).value("id", Json());
    require(id == asked || (id.is_null() && response->error));
    requireAnswer(response->json, id);
  } else if (const auto* request = std::get_if<mcp::ToolRequest>(&outcome)) {
    require(Json::parse(request->caller.id) == asked);
    for (const bool isMcp : {true, false}) serve(*request, isMcp, found);
  }
}

}  // namespace fuzz
