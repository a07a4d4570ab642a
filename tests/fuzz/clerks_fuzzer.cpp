// What the buyer says: the page's question to a clerk, or a line typed into the console. Nothing is
// asked of a session, and nothing lands, that was not spelled out.

#include "ipc/bytes.h"
#include "ipc/web.capnp.h"
#include "policy/letter_case.h"
#include "policy/text.h"
#include "supervisor/buyer/console/order.h"
#include "supervisor/buyer/web/questions.h"
#include "tests/fuzz/target.h"

namespace fuzz {
namespace {

using namespace supervisor;
using web::Json;

enum Index : size_t { kPlain, kFlagged, kConflict, kUnseen, kBarred };

const web::Marks kMarks = {{"plain", kPlain},
                           {"flagged", kFlagged},
                           {"conflict", kConflict},
                           {"unseen", kUnseen},
                           {"barred", kBarred}};

Overview overviewOfMarks() {
  const NodeState file{ipc::NodeType::FILE};
  Overview overview;
  overview.differences.assign(kMarks.size(), {.before = file, .after = file, .isText = true});
  overview.differences[kFlagged].flags = {"why"};
  overview.differences[kConflict].conflict = "why";
  overview.differences[kUnseen].unseen = true;
  overview.differences[kBarred].barred = "why";
  return overview;
}

std::optional<Text> textOf(size_t index) {
  return Text{
      "a\nb\n", "A\nB\n", {{{0, 2}, {0, 2}}, {{2, 4}, {2, 4}}}, {false, index == kConflict}};
}

/// The first tick for a file is the one that counts.
const Json& tickFor(const Json& question, size_t index) {
  const Json& ticks = question["ticks"];
  const auto tick = std::find_if(ticks.begin(), ticks.end(), [&](const Json& it) {
    return kMarks.contains(it["mark"]) && kMarks.at(it["mark"]) == index;
  });
  require(tick != ticks.end());
  return *tick;
}

void checkChoice(const Choice& choice, const Json& tick) {
  require(choice.index != kBarred);
  if (choice.index == kFlagged || choice.index == kConflict) require(tick["own"] == true);
  if (choice.index == kUnseen || choice.index == kConflict) require(tick["shown"] == true);
  if (!choice.part) return require(!tick.contains("edits") || tick["edits"] == Json{1, 1});
  require(tick["edits"] == Json(choice.part->edits));
  require(choice.part->bytes.starts_with('A') == (tick["edits"][0] == 1));
  require((choice.part->bytes.find('B') == std::string::npos) == (tick["edits"][1] == 0));
}

void checkAboutStage(const Json& question) {
  static const Overview overview = overviewOfMarks();
  const auto choices = unless<std::exception>(
      [&] { return chooseByTicks(overview, web::ticksIn(question, kMarks), textOf); });
  for (const Choice& choice : choices.value_or(Choices()).taken) {
    checkChoice(choice, tickFor(question, choice.index));
  }
  if (const auto marked =
          unless<Json::exception>([&] { return web::markedIn(question, kMarks); })) {
    require(marked->size() <= question["marks"].size());
  }
  if (const auto parts = unless<Json::exception>([&] { return web::partsIn(question, kMarks); })) {
    const Json& given = question["parts"];
    for (const web::PartToDiscard& part : *parts) {
      require(std::any_of(given.begin(), given.end(), [&](const Json& it) {
        return it.contains("edits") && it["edits"] == Json(part.goes);
      }));
    }
  }
}

/// Of a limit, -1 means that it stays.
void checkExtension(ipc::ToSession::Extension::Reader it) {
  require(std::min({it.getReads(), it.getWrites(), it.getDurationSeconds()}) >= -1);
}

void checkAboutSession(const Json& question) {
  ipc::Draft<ipc::ToSession> draft;
  if (!unless<std::exception>([&] { return web::writeRequest(question, *draft), true; })) return;
  const ipc::ToSession::Reader request = draft->asReader();
  require(request.getFromPage());
  if (request.isExtend()) return checkExtension(request.getExtend());
  if (!request.isApprove()) {
    return require(request.isInspect() || request.isAllow() || request.isReject());
  }
  const auto approval = request.getApprove();
  require(question["ask"] == "approve" && question.value("id", "") == ipc::view(approval.getId()));
  require(!approval.getWholeFolder() || question["folder"] == ipc::view(approval.getFolder()));
  require(!approval.getRemovals() || question["removals"] == true);
}

/// Whatever an answer quotes, it is one line of JSON, and then its bytes.
void checkQuestion(std::string_view bytes) {
  auto [ours, theirs] = ipc::makeSocketPair();
  ipc::Channel page(std::move(ours), ipc::LineMessage::MAX_ANSWER);
  web::Line line(std::move(theirs));
  ipc::Draft<ipc::LineMessage> message;
  message->setBytes(ipc::bytes(bytes));
  page.send(message);
  if (const auto question = unless<std::exception>([&] { return line.question(); })) {
    checkAboutStage(*question);
    checkAboutSession(*question);
  }

  line.answer({{"error", bytes}}, bytes);
  const std::string answer = ipc::copy(page.receive().value().as<ipc::LineMessage>().getBytes());
  const size_t end = answer.find('\n');
  const bool isQuoted = Json::parse(answer.substr(0, end))["error"] == bytes;
  require(answer.substr(end + 1) == bytes);
  require(isQuoted == (policy::findInvalidUtf8(bytes) == bytes.npos));
}

/// Only a bare yes approves the change on the screen, and only the flag lets removals through.
void checkTyped(std::string_view line) {
  ipc::Draft<ipc::ToSession> draft;
  const auto order = unless<std::invalid_argument>([&] {
    Order parsed = parseOrder(line, [](std::string_view word) { return word == "1"; });
    writeOrder(parsed, *draft);
    return parsed;
  });
  if (!order) return;
  const std::string words = policy::lowerCase(policy::trim(line));
  if (order->verb == Order::Verb::Approve && order->isAnswer()) {
    require(words == "y" || words == "yes" || words == "approve");
  }
  require(!order->removals || words.find("--removals") != words.npos);
  if (draft->isExtend()) checkExtension(draft->getExtend());
  if (draft->isPublish()) require(words.ends_with(std::to_string(draft->getPublish())));
}

}  // namespace

void check(std::string_view input) {
  const auto [kind, text] = fields<2>(input);
  kind == "typed" ? checkTyped(text) : checkQuestion(input);
}

}  // namespace fuzz
