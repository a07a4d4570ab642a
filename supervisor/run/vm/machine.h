#pragma once

#include "ipc/guest.capnp.h"
#include "ipc/vm.capnp.h"
#include "supervisor/helpers/client.h"
#include "supervisor/run/guest/sandbox_handle.h"
#include "supervisor/run/interior.h"
#include "supervisor/run/vm/disk.h"
#include "supervisor/run/vm/qemu.h"
#include "supervisor/settings/settings.h"

namespace supervisor {

/// The VM of a run. The sandbox that would hold the command holds a file server instead, and QEMU
/// has another. To the supervisor, the two together are one child that speaks as init does.
class Machine {
 public:
  /// Joins the guest's interface to a network. Returns the number, in that sandbox, of the socket
  /// that brings the listeners of published ports.
  using PlugIn = std::function<int(Sandbox& files, const ipc::Fd& cable)>;

  /// A cgroup around both sandboxes, where one can be had. The guest's own size caps the command.
  static std::optional<Cgroup> capOnHost(const Project& project, const Resources& caps);

  /// Throws, saying what to install, if a part is missing.
  Machine(const Project& project, const Settings& settings);

  /// Adds what the guest needs to the run's files and variables.
  void furnish(Sandbox& sandbox, Interior& interior) const;

  /// `launch` is that of jailbox-init, as for any runtime.
  Child start(Child::Launch launch, const Interior& interior, const PlugIn& plugIn);

  /// Waits for the guest. `walls` are those of QEMU, and become those of the whole.
  void awaitBoot(Client<ipc::ToInit, ipc::FromInit>& init, std::vector<std::string>& walls);

  /// Kills the file server. False if it is still there after a while.
  bool stopFiles() { return !files_ || files_->killAll(); }

  std::string_view accelerator() const { return qemu_.whyEmulated().empty() ? "kvm" : "tcg"; }
  std::vector<Term> terms() const;

 private:
  void describe(const Sandbox& files, const Interior& interior,
                ipc::MachinePlan::Builder plan) const;

  const Settings& settings_;
  Qemu qemu_;
  std::optional<Disk> disk_;
  std::optional<SandboxHandle> files_;
};

}  // namespace supervisor
