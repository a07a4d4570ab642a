#include "supervisor/helpers/worker_client.h"

namespace supervisor {

WorkerClient::WorkerClient(WorkerStart&& start)
    : Client(start.finish()), maxFrame_(ipc::largeFrame(start.maxFileSize())) {
  child().channel().setMaxFrame(maxFrame_);
}

ipc::Frame WorkerClient::ask(Request& request, Turn turn,
                             const std::function<void(uint64_t)>& onProgress) {
  send(request);
  ipc::Frame frame = receive(turn);
  for (; frame.as<ipc::FromWorker>().isProgress(); frame = receive(turn)) {
    onProgress(frame.as<ipc::FromWorker>().getProgress());
  }
  const auto reply = frame.as<ipc::FromWorker>();
  if (!reply.isResult()) return frame;
  policy::Refusal refusal{};
  guard([&] {
    if (!reply.getResult().isRefusal())
      throw ipc::ProtocolError("its reply does not fit the request");
    refusal = vettedRefusal(reply.getResult().getRefusal());
  });
  throw policy::Refused(refusal);
}

void WorkerClient::serveOn(ipc::Loop& loop, const std::function<bool()>& isEnding) {
  const auto onMessage = [this](ipc::Frame frame) {
    const OnReply onReply = std::move(open_.front().onReply);
    open_.pop_front();
    onReply(std::move(frame));
  };
  link_ =
      &listen(loop, maxFrame_,
              {.turn = [this] { return turn(); },
               .onMessage = onMessage,
               .excusesEnd = [=](std::string_view fault) { return fault.empty() && isEnding(); }});
}

void WorkerClient::start(Request& request, Turn turn, OnReply onReply) {
  open_.push_back({turn, std::move(onReply)});
  link_->send(request);
}

void WorkerClient::cancel() {
  if (turn() != Turn::WorkerReading && turn() != Turn::WorkerSurveying) return;
  Request request;
  request->setCancel();
  link_->send(request);
}

}  // namespace supervisor
