#include "supervisor/helpers/permits.h"

#include <fmt/core.h>

#include <algorithm>
#include <initializer_list>

#include "ipc/auditor.capnp.h"
#include "ipc/bridge.capnp.h"
#include "ipc/broker.capnp.h"
#include "ipc/committer.capnp.h"
#include "ipc/fetcher.capnp.h"
#include "ipc/frame.h"
#include "ipc/git.capnp.h"
#include "ipc/guest.capnp.h"
#include "ipc/proxy.capnp.h"
#include "ipc/review.capnp.h"
#include "ipc/stager.capnp.h"
#include "ipc/web.capnp.h"
#include "ipc/worker.capnp.h"

namespace supervisor {
namespace {

using Auditor = ipc::FromAuditor;
using Bridge = ipc::FromBridge;
using Committer = ipc::FromCommitter;
using Git = ipc::FromGit;
using Init = ipc::FromInit;
using Broker = ipc::FromBroker;
using Proxy = ipc::FromProxy;
using Stager = ipc::FromStager;
using Reviewer = ipc::FromReviewer;
using Worker = ipc::FromWorker;

struct Permit {
  Turn turn;
  std::initializer_list<uint16_t> kinds;
};

const Permit kPermits[] = {
    {Turn::Silent, {}},

    {Turn::BridgeStarting, {Bridge::READY, Bridge::FAILED}},
    {Turn::ClientTalking,
     {Bridge::CALL, Bridge::CANCEL, Bridge::INPUT_CLOSED, Bridge::OPINION, Bridge::NOTICE,
      Bridge::FAILED}},
    {Turn::ClientDone, {Bridge::CANCEL, Bridge::OPINION, Bridge::NOTICE, Bridge::FAILED}},
    {Turn::BridgeWaiting, {Bridge::NOTICE, Bridge::FAILED}},
    {Turn::RelayConnecting, {Bridge::CONNECTED, Bridge::RELAY_KEY, Bridge::NOTICE, Bridge::FAILED}},
    {Turn::RelayConnected,
     {Bridge::CALL, Bridge::CANCEL, Bridge::DISCONNECTED, Bridge::RELAY_PAUSED, Bridge::RELAY_ENDED,
      Bridge::RELAY_KEY, Bridge::OPINION, Bridge::NOTICE, Bridge::FAILED}},
    // Calls that were queued in the bridge still come after the connection is lost.
    {Turn::RelayLost,
     {Bridge::CALL, Bridge::CANCEL, Bridge::CONNECTED, Bridge::RELAY_ENDED, Bridge::RELAY_KEY,
      Bridge::OPINION, Bridge::NOTICE, Bridge::FAILED}},
    // Whatever was on its way when the session ended.
    {Turn::SessionOver,
     {Bridge::ATTESTATION, Bridge::CALL, Bridge::CANCEL, Bridge::INPUT_CLOSED, Bridge::CONNECTED,
      Bridge::DISCONNECTED, Bridge::RELAY_PAUSED, Bridge::RELAY_ENDED, Bridge::RELAY_KEY,
      Bridge::OPINION, Bridge::NOTICE, Bridge::FAILED}},

    {Turn::WorkerStarting, {Worker::READY}},
    {Turn::WorkerReading, {Worker::RESULT}},
    {Turn::WorkerPreparing, {Worker::PREPARED, Worker::RESULT}},
    {Turn::WorkerSurveying, {Worker::SURVEY, Worker::RESULT}},
    {Turn::WorkerScanning, {Worker::PROGRESS, Worker::REPORT, Worker::RESULT}},
    {Turn::WorkerExamining, {Worker::FOUND, Worker::RESULT}},
    {Turn::WorkerPatching, {Worker::PATCH, Worker::RESULT}},

    {Turn::CommitterStarting, {Committer::READY}},
    {Turn::CommitterResolving, {Committer::RESOLVED}},
    {Turn::CommitterInspecting,
     {Committer::INSPECTED, Committer::NEEDS_BLOB, Committer::READ_SHARING}},
    {Turn::CommitterCommitting,
     {Committer::COMMITTED, Committer::NEEDS_BLOB, Committer::READ_SHARING,
      Committer::WRITE_SHARING}},
    {Turn::CommitterSettling, {Committer::SETTLED, Committer::NEEDS_BLOB}},

    // All else that it says is for the worker.
    {Turn::FetcherStarting, {ipc::FromFetcher::READY}},

    {Turn::StagerRefreshing,
     {Stager::BULK, Stager::ENV_FILES, Stager::PROGRESS, Stager::REFRESHED, Stager::FAILED}},
    {Turn::StagerFollowing, {Stager::FOLLOWED, Stager::LEFT, Stager::FAILED}},
    {Turn::StagerVeiling, {Stager::VEILED}},

    {Turn::ReviewerStarting, {Reviewer::READY}},
    {Turn::ReviewerComparing, {Reviewer::COMPARISON, Reviewer::FAILED}},
    {Turn::ReviewerGlancing, {Reviewer::FINGERPRINT, Reviewer::FAILED}},
    {Turn::ReviewerWeighing, {Reviewer::FLAGS, Reviewer::FAILED}},
    {Turn::ReviewerJudging, {Reviewer::FLAGS, Reviewer::DONE, Reviewer::FAILED}},
    {Turn::ReviewerReading, {Reviewer::TEXT, Reviewer::CHANGED, Reviewer::FAILED}},
    {Turn::ReviewerStoring, {Reviewer::DONE, Reviewer::CHANGED, Reviewer::FAILED}},
    {Turn::ReviewerWorking, {Reviewer::DONE, Reviewer::FAILED}},

    {Turn::BrokerStarting, {Broker::READY}},
    {Turn::BrokerServing, {Broker::REPORT, Broker::ALLOWED}},
    {Turn::BrokerFinishing, {Broker::REPORT, Broker::ALLOWED, Broker::FINISHED}},

    {Turn::ProxyStarting, {Proxy::READY}},
    {Turn::ProxyServing, {Proxy::REQUEST, Proxy::RENEW}},
    {Turn::ProxyFinishing, {Proxy::REQUEST, Proxy::RENEW, Proxy::FINISHED}},

    {Turn::AuditorStarting, {Auditor::READY}},
    {Turn::AuditorOpening, {Auditor::OPENED, Auditor::FAILED}},
    {Turn::AuditorRecalling, {Auditor::RECALLED, Auditor::FAILED}},
    {Turn::AuditorWriting, {Auditor::HEAD, Auditor::FAILED}},

    {Turn::GitStarting, {Git::READY}},
    {Turn::GitWorking, {Git::DONE, Git::FAILED}},
    {Turn::GitSurveying, {Git::SURVEY, Git::FAILED}},
    {Turn::GitOffering, {Git::OFFERED, Git::FAILED}},
    {Turn::GitWatching, {Git::HEAD_MOVED, Git::FAILED}},
    {Turn::GitFurnishing, {Git::FURNISHED, Git::FAILED}},
    {Turn::GitInspecting, {Git::STATE, Git::FAILED}},
    {Turn::GitFindingHostFiles, {Git::HOST_FILES, Git::FAILED}},
    {Turn::GitFindingUncommitted, {Git::UNCOMMITTED, Git::FAILED}},
    {Turn::GitReading, {Git::BLOB, Git::DONE, Git::FAILED}},
    {Turn::GitRecalling, {Git::RECEIVED, Git::FAILED}},
    {Turn::GitReceiving, {Git::COMMITS, Git::FAILED}},
    {Turn::GitPlanning, {Git::MOVE, Git::FAILED}},

    {Turn::WebStarting, {ipc::FromWeb::READY}},
    {Turn::WebServing, {ipc::FromWeb::SIGN_IN, ipc::FromWeb::CALL}},

    {Turn::GuestStarting, {Init::READY, Init::FAILED}},
    {Turn::GuestRunning, {Init::FLOW, Init::WANTS_KEYS, Init::STOPPED, Init::EXITED, Init::SIDE}},
    {Turn::GuestExited, {Init::FLOW, Init::SIDE}},
};

}  // namespace

void requirePermit(Turn turn, uint16_t kind) {
  const Permit* permit = std::ranges::find(kPermits, turn, &Permit::turn);
  if (permit == std::end(kPermits) || std::ranges::count(permit->kinds, kind) == 0) {
    throw ipc::ProtocolError(fmt::format("it sent a message of kind {} out of turn", kind));
  }
}

}  // namespace supervisor
