#pragma once

#include <span>

#include "ipc/committer.capnp.h"
#include "policy/refusal.h"
#include "supervisor/helpers/client.h"

namespace supervisor {

/// The one way to change the project. Each call blocks. `sessionFolder` is that of the journal
/// which has the change, and with it any bytes that are stored apart.
class Committer {
 public:
  struct Outcome {
    bool landed = false;
    std::optional<policy::Refusal> refusal;
    std::string note;
  };

  virtual ~Committer() = default;

  /// Throws Refused if a commit would be refused now.
  virtual void inspect(ipc::Change::Reader change, int sessionFolder,
                       const std::function<void(ipc::FromCommitter::Inspection::Reader)>& take) = 0;

  /// An outcome for each, which has either landed or a refusal. `secure` runs while the new bytes
  /// go into temporary files. Nothing else changes before it has returned, or at all if it throws.
  virtual std::vector<Outcome> commit(std::span<const ipc::Change::Reader> changes,
                                      int sessionFolder, const ipc::Callback& secure) = 0;

  /// With a refusal if there is no telling.
  virtual Outcome settle(ipc::Change::Reader change, int sessionFolder) = 0;
};

class CommitterClient final : public Committer,
                              public Client<ipc::ToCommitter, ipc::FromCommitter> {
 public:
  /// It changes nothing that `rules` hide. It returns at once, so that helpers start side by side.
  CommitterClient(const Project& project, const policy::AccessRules& rules);

  std::vector<std::string> awaitReady() { return wallsIn(awaitFirst(Turn::CommitterStarting)); }

  void inspect(ipc::Change::Reader change, int sessionFolder,
               const std::function<void(ipc::FromCommitter::Inspection::Reader)>& take) override;
  std::vector<Outcome> commit(std::span<const ipc::Change::Reader> changes, int sessionFolder,
                              const ipc::Callback& secure) override;
  Outcome settle(ipc::Change::Reader change, int sessionFolder) override;

  /// Whether `asked` is that path, or leads there through links to folders.
  bool leadsTo(const policy::RelativePath& asked, const policy::RelativePath& path);

 private:
  ipc::Frame awaitReply(Turn turn, int sessionFolder, size_t changes = 1);
  ipc::Frame finishCommit(bool proceed, int sessionFolder, size_t changes);
};

}  // namespace supervisor
