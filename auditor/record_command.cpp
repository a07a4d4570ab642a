#include <sys/prctl.h>

#include "auditor/child.h"
#include "auditor/log_writer.h"
#include "ipc/bytes.h"
#include "policy/confine/profiles.h"

namespace auditor {
namespace {

// Empty if the supervisor leaves first, as it does when an MCP client makes no call.
std::optional<LogWriter> awaitLog(ipc::Channel& supervisor, const SigningKey& key) {
  ipc::Fd file;
  const auto frame = supervisor.receive(&file);
  if (!frame) return std::nullopt;
  const auto request = frame->as<ipc::ToAuditor>();
  if (!request.isOpen() && !request.isReopen()) throw ipc::ProtocolError("the log is not open yet");
  LogWriter log(std::move(file), key,
                request.isReopen() ? request.getReopen() : ipc::Tail::Reader());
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
    log.tally().writeTo(head.initTally());
    supervisor.send(reply);
  }
  log.sync();
}

}  // namespace

ExitStatus record() {
  // Otherwise any process of the same user could read the key through /proc or ptrace.
  ipc::check(prctl(PR_SET_DUMPABLE, 0, 0, 0, 0), "cannot protect the key");
  const SigningKey key;
  return serveSupervisor(policy::auditorProfile(), [&](ipc::Channel& supervisor) {
    if (auto log = awaitLog(supervisor, key)) serve(supervisor, *log);
  });
}

}  // namespace auditor
