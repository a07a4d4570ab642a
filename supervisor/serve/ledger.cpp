#include "supervisor/serve/ledger.h"

#include <fmt/core.h>

#include <system_error>

#include "ipc/bytes.h"
#include "policy/text.h"
#include "supervisor/serve/feed.h"
#include "supervisor/serve/memory.h"

namespace supervisor {
namespace {

using policy::Reason;

void summarise(ipc::Result::Reader result, Summary& summary) {
  if (result.isRefusal()) {
    summary.blockReason = ipc::view(result.getRefusal().getReason());
    const std::string_view detail = ipc::view(result.getRefusal().getDetail());
    if (!detail.empty()) summary.detail = policy::clipUtf8(detail, 512);
    return;
  }
  summary.path = policy::clipUtf8(ipc::view(result.getPath()), policy::RelativePath::kMaxLength);
  if (result.isContent()) {
    summary.contentHash = ipc::view(result.getContent().getFileHash());
    summary.size = result.getContent().getFileSize();
    if (result.hasReplaced())
      summary.addDetail("with stand-ins: " + ipc::copy(result.getReplaced()));
  }
}

std::string encodeAnswer(uint64_t id, const Summary& summary, ipc::Result::Reader result,
                         bool logged) {
  ipc::Draft<ipc::ToBridge> message;
  auto answer = message->initAnswer();
  answer.setId(id);
  answer.setLogged(logged);
  answer.setApproved(summary.approved);
  if (summary.blockReason == name(Reason::Hidden) && summary.kind.empty()) {
    // The buyer learns that it is hidden. For the agent, even the reason is a missing file's.
    writeRefusal({Reason::Missing, ipc::copy(result.getRefusal().getMessage())},
                 answer.initResult());
  } else {
    answer.setResult(result);
  }
  if (result.isRefusal()) answer.getResult().getRefusal().disownDetail();
  // The score of a guess at a withheld file would tell which of its lines were right.
  if (summary.blockReason != name(Reason::Withheld)) answer.setScore(summary.score);
  return message.encode();
}

std::vector<std::string> encodeAnswers(const Call& call, ipc::Result::Reader result) {
  std::vector<std::string> answers;
  for (const Call::Waiter& waiter : call.waiters) {
    answers.push_back(encodeAnswer(waiter.id, call.summary, result, /*logged=*/answers.empty()));
  }
  return answers;
}

}  // namespace

void Ledger::conclude(Call& call, ipc::Result::Reader result) {
  summarise(result, call.summary);
  std::vector<std::string> answers;
  const policy::Counts before = session_.audit().counts();
  session_.audit().logCall(call.summary, [&] { answers = encodeAnswers(call, result); });
  deliver(call.summary, std::move(answers));
  warnOfLimits(before);
}

void Ledger::concludeLanded(const Call& call, ipc::Result::Reader result) {
  deliver(call.summary, encodeAnswers(call, result));
}

void Ledger::deliver(const Summary& call, std::vector<std::string> answers) {
  for (std::string& answer : answers) bridge_.sendEncoded(std::move(answer));
  if (answers.empty()) reportOutcome(call);
  showCall(session_.audience(), call);
}

void Ledger::reportOutcome(const Summary& change) {
  ipc::Draft<ipc::ToBridge> message;
  auto outcome = message->initOutcome();
  outcome.setApproved(change.approved);
  if (change.blockReason != name(Reason::Withheld)) outcome.setScore(change.score);
  Outcome{change}.writeTo(outcome.initResult());
  bridge_.send(message);
}

void Ledger::concludeInterrupted(const Summary& change) {
  const policy::Counts before = session_.audit().counts();
  session_.audit().logCall(change);
  showCall(session_.audience(), change);
  warnOfLimits(before);
}

void Ledger::repeat(uint64_t id, const Summary& earlier, ipc::Result::Reader result) {
  bridge_.sendEncoded(encodeAnswer(id, earlier, result, /*logged=*/false));
  session_.audience().event(
      fmt::format("{:<8}{:<16} {}  (answered as before)", "again", earlier.tool, earlier.path));
}

void Ledger::refuseUnlogged(uint64_t id, const policy::Refusal& refusal) {
  ipc::Draft<ipc::Result> result;
  writeRefusal(refusal, *result);
  bridge_.sendEncoded(encodeAnswer(id, {}, *result, /*logged=*/false));
}

void Ledger::release(Call& call, uint64_t id, const policy::Refusal& refusal) {
  refuseUnlogged(id, refusal);
  call.waiters.remove_if([id](const Call::Waiter& waiter) { return waiter.id == id; });
}

void Ledger::warnOfLimits(const policy::Counts& before) {
  for (const std::string& warning :
       limitWarnings(session_.limits(), before, session_.audit().counts())) {
    session_.audience().warn(warning);
  }
}

void Ledger::leaveOpen(Call& call) {
  const std::string message =
      fmt::format("The change to {} may or may not have landed: look at it", call.summary.path);
  session_.audience().warn(message);
  while (!call.waiters.empty()) release(call, call.waiters.front().id, {Reason::IoError, message});
}

}  // namespace supervisor
