#pragma once

#include "ipc/stager.capnp.h"
#include "supervisor/helpers/client.h"
#include "supervisor/record/stage_folder.h"

namespace supervisor {

/// For jailbox-stager: the project, if it is still there, and the stage's layers.
Sandbox stagerSandbox(const Project& project, const StageFolder& stage);

/// The stager that refreshes a stage, and then follows the buyer's saves.
class StagerClient : public Client<ipc::ToStager, ipc::FromStager> {
 public:
  using Judge = std::function<void(const std::vector<std::string>& paths, bool wouldLink,
                                   ipc::ToStager::Verdict::Builder verdict)>;

  /// It returns at once, so that helpers work side by side.
  StagerClient(const Project& project, const StageFolder& stage, const policy::AccessRules& rules);

  /// Shows the progress if it takes a while. The frame holds `refreshed` or `failed`.
  ipc::Frame awaitRefresh(const Judge& answer);

  /// See ipc::FromStager::Left.
  struct Parting {
    std::string gitMark;
    std::vector<std::string> setAside;
  };

  /// Its last request.
  Parting leave(bool wasWritable);
};

/// A stager that sees no file, and puts stand-ins into the bytes that it is sent.
class VeilerClient : Client<ipc::ToStager, ipc::FromStager> {
 public:
  explicit VeilerClient(const Project& project);

  /// The frame holds `veiled`.
  ipc::Frame veil(std::string_view bytes, bool isSettings);
};

}  // namespace supervisor
