// Preloaded, it moves a process's clocks. The file clock.so.offsets beside it holds two 64-bit
// numbers of milliseconds: for the time of day, and for the steady clock. A change to that file
// takes effect at once, also on a timer or a supervisor's timed receive that is already waiting.
#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <cstdint>
#include <ctime>
#include <string>
#include <string_view>

namespace {

using namespace std::chrono_literals;
using std::chrono::nanoseconds;

// The kernel knows nothing of the offsets, so no wait in it may be longer than this.
constexpr auto kGlance = 10ms;

struct Offsets {
  int64_t timeOfDayMs;
  int64_t steadyMs;
};

// By descriptor, as SO_RCVTIMEO has set them. A confined process may not be able to ask.
std::array<nanoseconds, 1024> receiveTimeouts{};

const volatile Offsets* mapOffsets() {
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(mapOffsets), &self);
  const int file = open((std::string(self.dli_fname) + ".offsets").c_str(), O_RDONLY);
  void* offsets = mmap(nullptr, sizeof(Offsets), PROT_READ, MAP_SHARED, file, 0);
  close(file);
  return static_cast<Offsets*>(offsets);
}

template <auto& function>
auto real(const char* name) {
  static const auto found = reinterpret_cast<decltype(&function)>(dlsym(RTLD_NEXT, name));
  return found;
}

nanoseconds durationOf(timespec time) {
  return std::chrono::seconds(time.tv_sec) + nanoseconds(time.tv_nsec);
}

timespec timespecOf(nanoseconds time) {
  return {time / 1s, (time % 1s).count()};
}

bool becomesReadable(int socket, nanoseconds timeout) {
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  pollfd input{.fd = socket, .events = POLLIN};
  while (poll(&input, 1, kGlance.count()) <= 0) {
    if (std::chrono::steady_clock::now() >= deadline) return false;
  }
  return true;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved.

extern "C" int clock_gettime(clockid_t clock, timespec* time) noexcept {
  static const volatile Offsets* const offsets = mapOffsets();
  const int outcome = real<clock_gettime>("clock_gettime")(clock, time);
  if (clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC) {
    const int64_t offset = clock == CLOCK_REALTIME ? offsets->timeOfDayMs : offsets->steadyMs;
    *time = timespecOf(durationOf(*time) + std::chrono::milliseconds(offset));
  }
  return outcome;
}

// Woken early, Asio looks at the clock and sets the timer again.
extern "C" int timerfd_settime(int timer, int flags, const itimerspec* wanted,
                               itimerspec* old) noexcept {
  itimerspec sooner = *wanted;
  if (flags == 0 && durationOf(sooner.it_value) > kGlance) sooner.it_value = timespecOf(kGlance);
  return real<timerfd_settime>("timerfd_settime")(timer, flags, &sooner, old);
}

extern "C" int setsockopt(int socket, int level, int option, const void* value,
                          socklen_t size) noexcept {
  // Another program's filter may forbid the fcntl() below.
  static const bool isSupervisor = std::string_view(program_invocation_short_name) == "jailbox";
  if (isSupervisor && level == SOL_SOCKET && option == SO_RCVTIMEO) {
    const auto* time = static_cast<const timeval*>(value);
    receiveTimeouts.at(socket) = durationOf({time->tv_sec, time->tv_usec * 1000});
  }
  return real<setsockopt>("setsockopt")(socket, level, option, value, size);
}

extern "C" ssize_t recvmsg(int socket, msghdr* message, int flags) {
  const nanoseconds timeout = receiveTimeouts.at(socket);
  const bool timed =
      timeout > 0s && (flags & MSG_DONTWAIT) == 0 && (fcntl(socket, F_GETFL) & O_NONBLOCK) == 0;
  if (timed && !becomesReadable(socket, timeout)) {
    errno = EAGAIN;
    return -1;
  }
  return real<recvmsg>("recvmsg")(socket, message, flags);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)

// At the start, because a confined process can open nothing.
[[gnu::constructor]] static void prepare() {
  timespec unused{};
  clock_gettime(CLOCK_REALTIME, &unused);
}
