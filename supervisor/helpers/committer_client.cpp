#include "supervisor/helpers/committer_client.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ipc/extended.h"
#include "policy/text.h"
#include "supervisor/helpers/blobs.h"
#include "supervisor/helpers/worker.h"

namespace supervisor {
namespace {

using ipc::FromCommitter;

constexpr size_t kMaxNote = 512;
// Two blobs, and a group and ACL to read, to pass on and to bring back.
constexpr size_t kQuestionsForAChange = 5;

// Time for another session's turn at the project and for a slow disk, and more for large files.
constexpr int kPatienceMs = 30'000;
constexpr uint64_t kSlowBytesPerMs = 1000;

Child launch(const Project& project, const policy::AccessRules& rules) {
  Child::Launch launch{"committer", {project}};
  admitToProject(launch.sandbox, rules, /*writable=*/true);
  Child committer(std::move(launch));
  committer.channel().setMaxFrame(ipc::largeFrame(0));
  ipc::Draft<ipc::ToCommitter> message;
  describeProject(project, rules, message->initSetup());
  committer.sendSetup(message);
  return committer;
}

Committer::Outcome outcomeIn(FromCommitter::Outcome::Reader field) {
  if (field.getLanded() && field.hasRefusal()) throw ipc::ProtocolError("a refused change landed");
  return {field.getLanded(),
          field.hasRefusal() ? std::optional(vettedRefusal(field.getRefusal())) : std::nullopt,
          std::string(policy::clipUtf8(ipc::view(field.getNote()), kMaxNote))};
}

uint64_t sizeOf(const ipc::Fd& file) {
  struct stat status {};
  return file && fstat(file.get(), &status) == 0 ? status.st_size : 0;
}

}  // namespace

CommitterClient::CommitterClient(const Project& project, const policy::AccessRules& rules)
    : Client(launch(project, rules)) {}

ipc::Frame CommitterClient::awaitReply(Turn turn, int sessionFolder, size_t changes) {
  size_t questionsLeft = kQuestionsForAChange * changes;
  for (uint64_t lentBytes = 0;;) {
    pollfd input{.fd = child().channel().fd(), .events = POLLIN};
    poll(
        &input, 1,
        static_cast<int>(std::min<uint64_t>(kPatienceMs + lentBytes / kSlowBytesPerMs, INT32_MAX)));
    ipc::Fd node;
    ipc::Frame frame = receive(turn, &node);
    const auto question = frame.as<FromCommitter>();
    if (!question.isNeedsBlob() && !question.isReadSharing() && !question.isWriteSharing())
      return frame;
    ipc::Draft<ipc::ToCommitter> answer;
    ipc::Fd blob;
    guard([&] {
      if (questionsLeft-- == 0) throw ipc::ProtocolError("it asks too many questions");
      if (question.isNeedsBlob()) {
        requireHash(question.getNeedsBlob());
        blob = openBlob(sessionFolder, ipc::view(question.getNeedsBlob()));
        return answer->setBlob();
      }
      if (!node) throw ipc::ProtocolError("it asked about a file, and sent none");
      if (question.isReadSharing()) return ipc::readSharing(node, answer->initSharing());
      answer->setShared(ipc::writeSharing(node, question.getWriteSharing()));
    });
    // Our copy would count as a program that writes the file.
    node = {};
    lentBytes += sizeOf(blob);
    send(answer, blob.get());
  }
}

void CommitterClient::inspect(ipc::Change::Reader change, int sessionFolder,
                              const std::function<void(FromCommitter::Inspection::Reader)>& take) {
  ipc::Draft<ipc::ToCommitter> request;
  request->setInspect(change);
  send(request);
  const ipc::Frame reply = awaitReply(Turn::CommitterInspecting, sessionFolder);
  const auto inspection = reply.as<FromCommitter>().getInspected();
  std::optional<policy::Refusal> refusal;
  if (inspection.hasRefusal()) guard([&] { refusal = vettedRefusal(inspection.getRefusal()); });
  policy::enforce(refusal);
  take(inspection);
}

ipc::Frame CommitterClient::finishCommit(bool proceed, int sessionFolder, size_t changes) {
  ipc::Draft<ipc::ToCommitter> verdict;
  verdict->setProceed(proceed);
  sendBeforeReply(verdict.encode());
  return awaitReply(Turn::CommitterCommitting, sessionFolder, changes);
}

std::vector<Committer::Outcome> CommitterClient::commit(
    std::span<const ipc::Change::Reader> changes, int sessionFolder, const ipc::Callback& secure) {
  ipc::Draft<ipc::ToCommitter> request;
  auto list = request->initCommit(ipc::count(changes));
  for (unsigned i = 0; i < list.size(); ++i) list.setWithCaveats(i, changes[i]);
  send(request);
  try {
    secure();
  } catch (const std::exception&) {
    finishCommit(false, sessionFolder, changes.size());
    throw;
  }
  const ipc::Frame reply = finishCommit(true, sessionFolder, changes.size());
  std::vector<Outcome> outcomes;
  guard([&] {
    for (const auto field : reply.as<FromCommitter>().getCommitted()) {
      if (field.getLanded() || field.hasRefusal())
        outcomes.push_back(outcomeIn(field));
      else
        throw ipc::ProtocolError("a change has no outcome");
    }
    if (outcomes.size() != changes.size())
      throw ipc::ProtocolError("its outcomes do not fit the request");
  });
  return outcomes;
}

bool CommitterClient::leadsTo(const policy::RelativePath& asked, const policy::RelativePath& path) {
  if (asked == path) return true;
  ipc::Draft<ipc::ToCommitter> request;
  request->setResolve(ipc::bytes(asked.text()));
  send(request);
  return ipc::view(receive(Turn::CommitterResolving).as<FromCommitter>().getResolved()) ==
         path.text();
}

Committer::Outcome CommitterClient::settle(ipc::Change::Reader change, int sessionFolder) {
  ipc::Draft<ipc::ToCommitter> request;
  request->setSettle(change);
  send(request);
  const ipc::Frame reply = awaitReply(Turn::CommitterSettling, sessionFolder);
  Outcome outcome;
  guard([&] { outcome = outcomeIn(reply.as<FromCommitter>().getSettled()); });
  return outcome;
}

}  // namespace supervisor
