#pragma once

#include "supervisor/helpers/sandbox.h"
#include "supervisor/run/vm/kernel.h"
#include "supervisor/settings/resources.h"

namespace supervisor {

/// QEMU's sandbox and its command line.
class Qemu {
 public:
  /// Throws, saying what to install, if it is missing. Once a day, and after the host's boot, it
  /// tries whether KVM works.
  Qemu(const Project& project, const std::string& chosenKernel, const Resources& caps);

  const Kernel& kernel() const { return kernel_; }
  /// Empty if it uses KVM.
  const std::string& whyEmulated() const { return whyEmulated_; }
  /// For the banner.
  std::string describe() const;

  /// It holds no file of the run's, but for the disk, unless that is empty.
  Sandbox sandbox(const Path& disk) const;
  /// With the descriptors of wiring.h.
  std::vector<std::string> command(bool hasDisk) const;

 private:
  std::vector<std::string> bareCommand(std::string_view forInit) const;
  std::string troubleWithKvm() const;
  bool bootsWithKvm() const;

  const Project& project_;
  uint64_t memory_;
  uint64_t cores_;
  Path program_;
  Kernel kernel_;
  Path initramfs_;
  std::string whyEmulated_;
};

}  // namespace supervisor
