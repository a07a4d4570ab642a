#pragma once

#include <optional>
#include <vector>

#include "supervisor/changes/live_stages.h"
#include "supervisor/core/session.h"
#include "supervisor/helpers/crew.h"
#include "supervisor/helpers/signals.h"
#include "supervisor/record/project_notes.h"
#include "supervisor/serve/dispatcher.h"
#include "supervisor/serve/resume/resumption.h"
#include "supervisor/serve/witness.h"

namespace supervisor {

/// The activity of serving an agent's calls, from the banner to the bridge's goodbye.
class ToolSession final : public Activity {
 public:
  /// What was arranged besides the session's premises.
  struct Parts {
    StopSignals& signals;
    /// Empty unless it serves a stage.
    LiveStages& stages;
    Crew& crew;
    Notifier& notifier;
    /// Null in an MCP session, which leaves nothing in the project.
    const ProjectNotes* notes;
    /// Empty for a new session.
    std::optional<Resumption> resumption;
    /// If set, it runs once, when the relay first says that it takes calls.
    std::function<void(Audience&)> onActive;
  };

  ToolSession(const policy::Confined& confined, Premises premises, Parts parts);

  ExitStatus run();

 private:
  void onMove(policy::State to) override;
  bool takes(ipc::ToSession::Reader request, const Respond& respond) override;
  void onObeyed(ipc::ToSession::Reader request) override;
  void describe(ipc::FromSession::Status::Builder status) const override;
  void onConsoleCame(const Respond& respond) override { prompts_.repeat(respond); }
  void onConsoleLeft() override { prompts_.present(); }

  const Settings& settings() const { return session_.premises().settings; }
  ipc::Loop& loop() const { return session_.premises().loop; }
  Lifecycle& lifecycle() { return session_.lifecycle(); }
  bool isRelay() const { return settings().transport == Transport::Relay; }

  void begin();
  void takeUp(Resumption& resumption);
  void open();
  void survey();
  void announce(ipc::FromWorker::Survey::Reader survey);

  Turn bridgeTurn();
  void onBridge(ipc::Frame frame);
  void onSignal(int signal);
  void onProgress();
  void tellRelay(ipc::Command command);
  void endForClient(std::string_view reason);

  // In tool_commands.cpp.
  void approve(ipc::ToSession::Reader request, const Respond& respond);
  void notePage(std::string_view promptId);
  bool mustDeferAccept();

  // In tool_session_end.cpp.
  ExitStatus finish();
  void copyLog();
  void dismissBridge();
  void showOutcome();
  void refuseUntilClientLeaves();
  void onBridgeAfterEnd(ipc::FromBridge::Reader message);

  Parts parts_;
  Session session_;
  ipc::Link& bridge_;
  Ledger ledger_;
  Approvals approvals_;
  Prompts prompts_;
  Memory memory_;
  SecondOpinion secondOpinion_;
  Dispatcher dispatcher_;
  /// From the moment when the bridge is told to connect.
  std::optional<Witness> witness_;
  ipc::Timer clock_;
  std::vector<Respond> deferredAccepts_;

  bool clientDone_ = false;
  bool signalled_ = false;
  bool refusing_ = false;
  bool bridgeGone_ = false;
  bool logCopied_ = false;
  bool endedByRelay_ = false;
};

}  // namespace supervisor
