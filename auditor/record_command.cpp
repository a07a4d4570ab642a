#include <sys/prctl.h>

#include "auditor/commands.h"
#include "auditor/log_writer.h"
#include "ipc/bytes.h"
#include "ipc/channel.h"
#include "policy/confine/profiles.h"

namespace auditor {
namespace {

using Reply = ipc::Draft<ipc::FromAuditor>;

void sendReady(ipc::Channel& supervisor, const policy::Confined& confined) {
  Reply reply;
  ipc::fill(reply->initReady().initWalls(ipc::count(confined.walls())), confined.walls());
  supervisor.send(reply);
}

// Empty if the supervisor leaves first, as it does when an MCP client makes no call.
std::optional<LogWriter> awaitLog(ipc::Channel& supervisor, const SigningKey& key) {
  ipc::Fd file;
  const auto frame = supervisor.receive(&file);
  if (!frame) return std::nullopt;
  if (!frame->as<ipc::ToAuditor>().isOpen()) throw ipc::ProtocolError("the log is not open yet");
  LogWriter log(std::move(file), key);
  Reply reply;
  reply->setOpened(ipc::bytes(asBytes(key.publicKey())));
  supervisor.send(reply);
  return log;
}

void serve(ipc::Channel& supervisor, LogWriter& log) {
  while (const auto frame = supervisor.receive()) {
    const auto request = frame->as<ipc::ToAuditor>();
    if (request.isAppend()) {
      log.append(request.getAppend());
    } else if (request.isSync()) {
      log.sync();
    } else {
      throw ipc::ProtocolError("an open log takes only entries and syncs");
    }
    Reply reply;
    auto head = reply->initHead();
    head.setCount(log.count());
    head.setHash(ipc::bytes(log.headHash()));
    supervisor.send(reply);
  }
  log.sync();
}

}  // namespace

ExitStatus record() {
  // Otherwise any process of the same user could read the key through /proc or ptrace.
  ipc::check(prctl(PR_SET_DUMPABLE, 0, 0, 0, 0), "cannot protect the key");
  ipc::Channel supervisor = ipc::Channel::inherit(ipc::kSmallFrame);
  const SigningKey key;
  sendReady(supervisor, policy::confine(policy::auditorProfile()));
  try {
    if (auto log = awaitLog(supervisor, key)) serve(supervisor, *log);
    return kSuccess;
  } catch (const std::exception& error) {
    Reply reply;
    reply->setFailed(ipc::bytes(error.what()));
    supervisor.send(reply);
    return kFailure;
  }
}

}  // namespace auditor
