#include "supervisor/core/session.h"

#include <fmt/core.h>

#include "ipc/bytes.h"
#include "policy/text.h"
#include "supervisor/record/job.h"

namespace supervisor {

using ipc::bytes;
using policy::State;

Session::Session(const policy::Confined& /*confined*/, Premises premises, Activity& activity)
    : premises_(std::move(premises)),
      activity_(activity),
      limits_(premises_.settings.limits),
      audience_(premises_.loop, premises_.console, std::move(premises_.controlSocket)),
      audit_(premises_.loop, premises_.auditor),
      lifecycle_(
          [this](State from, State to, std::string_view reason) { onMove(from, to, reason); }),
      timeLimit_(premises_.loop, audience_,
                 [this] {
                   ranOutOfTime_ = true;
                   lifecycle_.abort("time limit reached");
                 }),
      controls_(*this, activity) {}

void Session::begin(const AuditTrail::Terms& terms) {
  const Settings& settings = premises_.settings;
  folder_.emplace(premises_.sessionRoot,
                  ipc::SessionRecord{
                      .project = premises_.project.root,
                      .transport = std::string(settings.transportName()),
                      .state = std::string(name(State::Pending)),
                      .servedStage = premises_.project.stage ? settings.stage : "",
                      .program = settings.run.command.empty() ? "" : settings.run.command.front()});
  if (settings.transport == Transport::Relay) markJob(folder_->fd(), settings);
  listen();
  audit_.open(*folder_, [&](auto start) {
    describeTerms(start);
    if (terms) terms(start);
  });
  audience_.field("Session", folder_->record().id);
  timeLimit_.start(folder_->record().startedMs, limits_.duration);
}

void Session::takeUp(SessionFolder folder, ipc::History::Reader history,
                     const ipc::Callback& catchUp) {
  resumed_ = true;
  folder_.emplace(std::move(folder));
  folder_->record().state = name(State::Pending);
  listen();
  audit_.reopen(*folder_, history, [this](auto start) { describeTerms(start); });
  audience_.field("Session", folder_->record().id + " (resumed)");
  catchUp();
  lifecycle_.restore(ipc::view(history.getTotals().getOutcome()), history.getPaused());
  if (!isOver()) return timeLimit_.start(folder_->record().startedMs, limits_.duration);
  endReason_ = policy::clipUtf8(ipc::view(history.getTotals().getReason()), 1024);
}

// Before the record is saved, so that a session that can be found can be reached.
void Session::listen() {
  const Obey obey = [this](auto request, const auto& respond) { controls_.obey(request, respond); };
  const auto onLeft = [this] { activity_.onConsoleLeft(); };
  audience_.listenToSocket(folder_->fd(), obey, onLeft);
  if (premises_.settings.transport == Transport::Relay) audience_.listenToInput(obey, onLeft);
}

void Session::describeTerms(ipc::LogEntry::Start::Builder start) const {
  const Settings& settings = premises_.settings;
  start.setMode(bytes(settings.mode()));
  writeRules(settings.access, start);
  ipc::fill(start.initWalls(ipc::count(premises_.walls)), premises_.walls);
  if (settings.usesSovguard()) start.setSovguard(bytes(settings.sovguardUrl));
  start.setStrict(settings.strict);
  writeLimits(limits_, start.initLimits());
}

void Session::extend(const policy::Limits& limits, std::string_view reason) {
  audit_.logState(lifecycle_.state(), lifecycle_.state(), reason, &limits);
  limits_ = limits;
  timeLimit_.set(limits.duration);
}

void Session::onMove(State from, State to, std::string_view reason) {
  if (isFinal(to)) {
    endReason_ = reason;
    timeLimit_.cancel();
    premises_.loop.stop();
  }
  activity_.onMove(to);
  if (suspended_) return;
  premises_.manager.report(to, reason);
  if (!folder_ || audit_.publicKey().empty()) return;
  if (!isFinal(to)) audience_.event(fmt::format("{} ({})", name(to), reason));
  audit_.logState(from, to, reason);
  controls_.refresh();
  // `undo` goes by the record, and must not take an active session for a paused one.
  if (from == State::Paused || to == State::Paused) audit_.checkpoint();
}

void Session::phase(const ipc::Callback& step) {
  try {
    step();
  } catch (const std::exception& error) {
    if (failure_.empty()) failure_ = error.what();
    if (isOver()) return;
    suspended_ = premises_.settings.resume && (resumed_ || lifecycle_.wasActive());
    // The reason may hold host paths, and the log may go to the relay.
    phase([this] { lifecycle_.abort("jailbox failed"); });
  }
}

void Session::closeLog(std::optional<int> exitStatus) {
  if (!folder_) return;
  phase([&] {
    suspended_ ? audit_.checkpoint() : audit_.close(lifecycle_.state(), endReason_, exitStatus);
  });
}

void Session::end() {
  controls_.stop();
  audience_.end(hasCompleted());
  folder_.reset();
  audience_.closeSocket();
}

}  // namespace supervisor
