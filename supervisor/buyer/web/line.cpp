#include "supervisor/buyer/web/line.h"

#include <poll.h>
#include <unistd.h>

#include <algorithm>

#include "ipc/bytes.h"
#include "ipc/web.capnp.h"
#include "policy/text.h"

namespace supervisor::web {
namespace {

constexpr std::chrono::milliseconds kShortestRest{250};
// So that watching takes at most a twentieth of a core, however large the thing is.
constexpr int kRestPerLook = 20;
constexpr int kDeepestQuestion = 8;

// The library copies a value by recursion, and casts a number to any type without a check.
bool isTame(const nlohmann::json& json, int depth = 0) {
  if (json.is_number()) return json.is_number_unsigned() && json.get<uint64_t>() <= INT32_MAX;
  const auto holdsTame = [depth](const nlohmann::json& it) { return isTame(it, depth + 1); };
  return !json.is_structured() ||
         (depth < kDeepestQuestion && std::all_of(json.begin(), json.end(), holdsTame));
}

std::string spellStrayBytes(std::string_view bytes) {
  std::string text;
  for (size_t bad = 0; (bad = policy::findInvalidUtf8(bytes)) != bytes.npos;) {
    text.append(bytes.substr(0, bad)).append(policy::escapeForTerminal(bytes.substr(bad, 1)));
    bytes.remove_prefix(bad + 1);
  }
  return text.append(bytes);
}

void makeValid(Json& json) {
  if (json.is_structured()) std::for_each(json.begin(), json.end(), makeValid);
  if (!json.is_string()) return;
  auto& text = json.get_ref<std::string&>();
  if (policy::findInvalidUtf8(text) != text.npos) text = spellStrayBytes(text);
}

}  // namespace

Line::Line(ipc::Fd socket)
    : channel_(std::move(socket), ipc::LineMessage::MAX_QUESTION + ipc::kSmallFrame) {}

void Line::awaitQuestion() {
  if (!question_) question_ = channel_.receive();
  if (!question_) throw HungUp();
}

Json Line::question() {
  awaitQuestion();
  // Not as our Json, whose objects copy their members as they grow.
  const auto json = nlohmann::json::parse(ipc::view(question_->as<ipc::LineMessage>().getBytes()));
  if (!isTame(json))
    throw std::runtime_error("the question is too deep, or has a number out of range");
  return json;
}

void Line::answer(Json json, std::string_view bytes) {
  makeValid(json);
  const std::string head = json.dump() + '\n';
  if (head.size() + bytes.size() > ipc::LineMessage::MAX_ANSWER) {
    throw std::runtime_error("this is too large for the page; use the terminal for it");
  }
  ipc::Draft<ipc::LineMessage> message;
  const auto room = message->initBytes(ipc::count(head) + ipc::count(bytes));
  std::ranges::copy(bytes, std::ranges::copy(head, capnp::Data::Builder(room).begin()).out);
  question_.reset();
  try {
    channel_.send(message);
  } catch (const std::system_error&) {
    throw HungUp();
  }
}

void Line::answerChange(const std::function<Json()>& look) {
  while (true) {
    const auto start = std::chrono::steady_clock::now();
    if (Json now = look(); now != last_) return answer(last_ = std::move(now));
    rest(std::chrono::steady_clock::now() - start);
  }
}

void Line::fail(std::string_view why) {
  awaitQuestion();
  answer({{"error", why}});
}

void Line::rest(std::chrono::steady_clock::duration took) {
  const auto time =
      std::max(kShortestRest, std::chrono::ceil<std::chrono::milliseconds>(kRestPerLook * took));
  // No question can come while one is open, so this is the end of the line.
  pollfd input{.fd = channel_.fd(), .events = POLLIN};
  if (poll(&input, 1, static_cast<int>(time.count())) > 0) throw HungUp();
}

void Line::awaitInputOn(int descriptor) {
  pollfd inputs[] = {{.fd = descriptor, .events = POLLIN}, {.fd = channel_.fd(), .events = POLLIN}};
  ipc::check(TEMP_FAILURE_RETRY(poll(inputs, std::size(inputs), -1)), "poll");
  if (inputs[0].revents == 0) throw HungUp();
}

}  // namespace supervisor::web
