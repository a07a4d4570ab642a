#include "supervisor/serve/tool_session.h"

#include <fmt/core.h>
#include <unistd.h>

#include <csignal>

#include "ipc/bytes.h"
#include "policy/text.h"
#include "supervisor/helpers/stand_in_key.h"
#include "supervisor/record/files.h"
#include "supervisor/serve/banner.h"
#include "supervisor/serve/resume/replay.h"

namespace supervisor {
namespace {

using policy::State;

std::string bounded(capnp::Data::Reader text) {
  return std::string(policy::clipUtf8(ipc::view(text), 1024));
}

}  // namespace

ToolSession::ToolSession(const policy::Confined& confined, Premises premises, Parts parts)
    : parts_(std::move(parts)),
      session_(confined, std::move(premises), *this),
      bridge_(parts_.crew.bridge.listen(
          loop(), ipc::largeFrame(settings().limits.fileSize),
          {.turn = [this] { return bridgeTurn(); },
           .onMessage = [this](ipc::Frame frame) { onBridge(std::move(frame)); },
           .excusesEnd =
               [this](std::string_view) {
                 bridgeGone_ = true;
                 if (session_.isOver()) loop().stop();
                 return session_.isOver();
               },
           .onDrained = [this] { dispatcher_.advance(); }})),
      ledger_(session_, bridge_),
      approvals_(settings().access.writable && settings().supervised),
      prompts_(
          approvals_,
          [this](std::string_view id) -> const Call& { return *dispatcher_.findAsking(id); },
          session_.audience(), parts_.notifier),
      memory_(settings().access.writable),
      secondOpinion_(loop(), bridge_, session_.audience(), settings()),
      dispatcher_(settings().access,
                  isRelay() ? policy::HostPaths{} : session_.premises().project.spellings,
                  {session_, parts_.crew, ledger_, approvals_, prompts_, memory_, secondOpinion_,
                   [this] { onProgress(); }}),
      clock_(loop()) {
  parts_.signals.handle([this](int signal) { onSignal(signal); });
  // A shutdown signals every process, and an outer runtime does not ignore that.
  parts_.crew.worker.serveOn(
      loop(), [this] { return session_.isOver() || parts_.signals.deliverPending(); });
  if (parts_.crew.committer) parts_.crew.committer->expectSilence(loop());
}

ExitStatus ToolSession::run() {
  session_.phase([this] {
    showBanner(session_);
    for (const LiveStage& stage : parts_.stages.all()) {
      for (const auto& [label, text] : stage.terms()) session_.audience().field(label, text);
    }
    if (isRelay()) {
      parts_.resumption ? takeUp(*parts_.resumption) : begin();
      if (session_.isOver()) return;
      survey();
    }
    loop().run();
  });
  return finish();
}

void ToolSession::begin() {
  session_.begin();
  open();
}

void ToolSession::takeUp(Resumption& resumption) {
  session_.takeUp(std::move(resumption.folder), resumption.history(),
                  [&] { replay(resumption, ledger_, memory_, session_.audience()); });
  open();
}

void ToolSession::open() {
  parts_.stages.noteSession(session_.folder().record().id);
  prompts_.open(session_.folder().record().id);
  dispatcher_.open(session_.folder().fd());
  if (std::optional<std::string> key = unstoredStandInKey()) {
    replaceFile(session_.folder().fd(), kStandInKeyFile, bytesOf(std::move(*key)));
  }
}

void ToolSession::survey() {
  ipc::Draft<ipc::ToWorker> request;
  request->setSurvey();
  parts_.crew.worker.start(request, Turn::WorkerSurveying, [this](const ipc::Frame& frame) {
    if (session_.isOver()) return;
    const auto reply = frame.as<ipc::FromWorker>();
    if (reply.isSurvey()) return announce(reply.getSurvey());
    if (!reply.getResult().isRefusal()) throw ipc::ProtocolError("it did not survey the project");
    throw std::runtime_error("cannot survey the project: " +
                             bounded(reply.getResult().getRefusal().getMessage()));
  });
}

void ToolSession::announce(ipc::FromWorker::Survey::Reader survey) {
  showSurvey(session_.audience(), survey);
  session_.audit().log([&](ipc::LogEntry::Builder entry) {
    auto preScan = entry.initPreScan();
    preScan.setDirectoryHash(survey.getDirectoryHash());
    preScan.setFiles(survey.getFiles());
    preScan.setHidden(survey.getHiddenCount());
    preScan.setWithheld(settings().withheld.size());
  });
  ipc::Draft<ipc::ToBridge> message;
  auto announcement = message->initConnect();
  announcement.setSession(ipc::bytes(session_.folder().record().id));
  announcement.setPublicKey(ipc::bytes(session_.audit().publicKey()));
  announcement.setDirectoryHash(survey.getDirectoryHash());
  announcement.setAllowed(survey.getAllowed());
  if (parts_.resumption) {
    announcement.setMode(parts_.resumption->history().getStart().getMode());
    announcement.setWritable(parts_.resumption->history().getStart().getWritable());
  } else {
    announcement.setMode(ipc::bytes(settings().mode()));
    announcement.setWritable(settings().access.writable);
  }
  bridge_.send(message);
  // A reconnect is logged, so a checkpoint follows that too.
  witness_.emplace(bridge_, session_.audience(), session_.folder());
  session_.audit().onCheckpoint([this](auto head) { witness_->tell(head); });
}

void ToolSession::onMove(State to) {
  dispatcher_.setState(to);
  clock_.cancel();
  if (to != State::Disconnected) return;
  clock_.start(policy::kGracePeriod, [this] { lifecycle().abort("the relay did not come back"); });
}

Turn ToolSession::bridgeTurn() {
  if (session_.isOver()) return Turn::SessionOver;
  if (!isRelay()) return clientDone_ ? Turn::ClientDone : Turn::ClientTalking;
  if (lifecycle().state() == State::Pending) {
    return parts_.crew.worker.busy() ? Turn::BridgeWaiting : Turn::RelayConnecting;
  }
  return lifecycle().state() == State::Disconnected ? Turn::RelayLost : Turn::RelayConnected;
}

void ToolSession::onBridge(ipc::Frame frame) {
  const auto message = frame.as<ipc::FromBridge>();
  // Calls wait while answers do, but a refusal is sent at once, and those could pile up for ever.
  if (bridge_.backlog() > 2 * ipc::largeFrame(settings().limits.fileSize)) {
    throw ipc::ProtocolError("it stopped listening");
  }
  if (session_.isOver() && !message.isNotice()) return onBridgeAfterEnd(message);
  switch (message.which()) {
    case ipc::FromBridge::CALL:
      if (!session_.hasBegun()) {
        begin();
        lifecycle().setConnected(true, "first call");
      }
      return dispatcher_.submit(std::move(frame));
    case ipc::FromBridge::CANCEL:
      return dispatcher_.cancel(message.getCancel());
    case ipc::FromBridge::OPINION:
      return secondOpinion_.hear(message.getOpinion());
    case ipc::FromBridge::NOTICE:
      return session_.audience().event(bounded(message.getNotice()));
    case ipc::FromBridge::FAILED:
      throw std::runtime_error(bounded(message.getFailed()));
    case ipc::FromBridge::INPUT_CLOSED:
      clientDone_ = true;
      dispatcher_.stopWaiting();
      break;
    case ipc::FromBridge::CONNECTED:
      lifecycle().setConnected(true, "connected to the relay");
      if (lifecycle().pausedByBuyer()) tellRelay(ipc::Command::PAUSE);
      break;
    case ipc::FromBridge::DISCONNECTED:
      return lifecycle().setConnected(false, bounded(message.getDisconnected()));
    case ipc::FromBridge::RELAY_PAUSED:
      lifecycle().setPausedByRelay(message.getRelayPaused());
      if (parts_.onActive) std::exchange(parts_.onActive, nullptr)(session_.audience());
      break;
    case ipc::FromBridge::RELAY_KEY:
      return witness_.value().pin(ipc::view(message.getRelayKey()));
    case ipc::FromBridge::RELAY_ENDED:
      endedByRelay_ = true;
      return lifecycle().abort(bounded(message.getRelayEnded()));
    default:
      return;
  }
  dispatcher_.advance();
}

void ToolSession::onProgress() {
  if (!deferredAccepts_.empty() && !mustDeferAccept()) {
    ipc::Draft<ipc::ToSession> request;
    request->setAccept();
    for (const Respond& it : std::exchange(deferredAccepts_, {}))
      session_.controls().obey(*request, it);
  }
  session_.controls().refresh();
  if (clientDone_ && dispatcher_.idle() && !session_.isOver())
    endForClient("the client closed its input");
}

void ToolSession::endForClient(std::string_view reason) {
  clientDone_ = true;
  session_.hasBegun() ? lifecycle().accept(reason) : lifecycle().abort("no call came");
}

void ToolSession::onSignal(int signal) {
  signalled_ = true;
  if (session_.isOver()) return loop().stop();
  // This is how an MCP client ends its server.
  if (!isRelay() && (signal == SIGTERM || signal == SIGINT))
    return endForClient("stopped by the client");
  lifecycle().abort(signal == SIGINT ? "interrupted by the buyer" : "stopped by a signal");
}

void ToolSession::tellRelay(ipc::Command command) {
  if (!isRelay()) return;
  ipc::Draft<ipc::ToBridge> message;
  message->setCommand(command);
  bridge_.send(message);
}

}  // namespace supervisor
