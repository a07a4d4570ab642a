#pragma once

// What the parts of a VM agree on:
//
//     jailbox-vm > QEMU <-- vhost-user --> virtiofsd < jailbox-vmfs
//                   '--> the guest: jailbox-boot, which becomes jailbox-init

namespace vm {

/// What jailbox-vm inherits, besides the supervisor's channel.
enum MonitorDescriptor : int { kLifeline = 3, kTunnelsOfMonitor, kCableOfMonitor };

/// What QEMU inherits from it.
enum QemuDescriptor : int {
  kConsole = 3,
  kChannel,
  kTunnels,
  kCable,
  kRootFiles,
  kLiveFiles,
  kPulse
};

/// The guest's virtio ports. For each byte on the last, jailbox-vm sends the time: 64 bits of
/// nanoseconds.
enum Port : int { kChannelPort = 1, kTunnelPort, kPulsePort };

/// In QEMU's sandbox.
constexpr const char* kDiskFile = "/disk";

/// Two servers offer the same tree. From the first, the guest may keep what it has read, without
/// which each start of a program would read its libraries anew. It takes from the second what the
/// host may change during the run. An image's root is writable, and is not cached either.
constexpr const char* kRootTag = "root";
constexpr const char* kLiveTag = "live";

/// In the guest: the kernel's modules, from the host; and a folder in its own memory.
constexpr const char* kModuleFolder = "/run/jailbox/modules";
constexpr const char* kOwnFolder = "/run/vm";
constexpr const char* kOwnPrograms = "/run/vm/bin";

/// jailbox-boot leaves its own file open for jailbox-init.
constexpr int kBootProgram = 3;

/// With this, a line on the console says why the guest stops.
constexpr const char* kLastWords = "jailbox: ";

/// All that jailbox-boot says if it has nothing to start.
constexpr const char* kSignOfLife = "the kernel has booted";

}  // namespace vm
