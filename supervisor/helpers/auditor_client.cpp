#include "supervisor/helpers/auditor_client.h"

#include <exception>

namespace supervisor {
namespace {

constexpr size_t kKeySize = 32;
constexpr size_t kMaxHistory = size_t{64} << 20;

// An entry takes a tenth of a millisecond on an idle core.
std::chrono::seconds timeToVerify(uint64_t entries) {
  return std::chrono::minutes(2) + std::chrono::seconds(entries / 1000);
}

}  // namespace

AuditorClient::AuditorClient(const Project& project, const char* job)
    : Client(Child({"auditor", {project}, {job}})) {}

ipc::Frame AuditorClient::receiveSuccess(Turn turn) {
  ipc::Frame frame = receive(turn);
  const auto reply = frame.as<ipc::FromAuditor>();
  guard([&] {
    if (reply.isHead()) requireHash(reply.getHead().getHash());
    if (reply.isOpened() && reply.getOpened().size() != kKeySize) {
      throw ipc::ProtocolError("its key has the wrong size");
    }
    if (!reply.isFailed()) return;
    throw std::runtime_error("nothing is served without the log: " + ipc::copy(reply.getFailed()));
  });
  return frame;
}

std::string AuditorClient::open(ipc::Draft<ipc::ToAuditor>& request, int log) {
  send(request, log);
  return ipc::copy(receiveSuccess(Turn::AuditorOpening).as<ipc::FromAuditor>().getOpened());
}

ipc::Frame AuditorClient::write(ipc::Draft<ipc::ToAuditor>& request,
                                const ipc::Callback& meanwhile) {
  send(request);
  try {
    if (meanwhile) meanwhile();
  } catch (const std::exception&) {
    receiveSuccess(Turn::AuditorWriting);
    throw;
  }
  return receiveSuccess(Turn::AuditorWriting);
}

void AuditorClient::writeEach(size_t requests,
                              const std::function<void(size_t, ipc::ToAuditor::Builder)>& fill) {
  std::string frames;
  for (size_t i = 0; i < requests; ++i) {
    ipc::Draft<ipc::ToAuditor> request;
    fill(i, *request);
    frames += request.encode();
  }
  sendBeforeReply(frames);
  for (size_t i = 0; i < requests; ++i) receiveSuccess(Turn::AuditorWriting);
}

ipc::Frame AuditorClient::recall(ipc::Draft<ipc::ToAuditor>& request, int log) {
  awaitReady();
  child().channel().setMaxFrame(kMaxHistory);
  child().channel().setTimeout(timeToVerify(request->getRecall().getCheckpoint().getCount()));
  send(request, log);
  return receive(Turn::AuditorRecalling);
}

}  // namespace supervisor
