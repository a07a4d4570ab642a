#include "netbridge/relay/result_gate.h"

#include <utility>

namespace netbridge::relay {
namespace {

constexpr std::chrono::milliseconds kWindow{5};
constexpr size_t kMaxHeld = 256;
constexpr size_t kMaxHeldSize = 64 << 10;

}  // namespace

void ResultGate::pass(CallRecord record, Answer answer, std::string_view packet) {
  records_.push_back(std::move(record));
  if (window_.running() && records_.size() < kMaxHeld && packet.size() <= kMaxHeldSize) {
    results_.emplace_back(std::move(answer), packet);
    return;
  }
  flush();
  answer(packet);
  if (!window_.running()) openWindow();
}

void ResultGate::flush() {
  if (records_.empty()) return;
  store_.addCalls(std::exchange(records_, {}));
  for (const auto& [answer, packet] : std::exchange(results_, {})) answer(packet);
}

void ResultGate::openWindow() {
  window_.start(kWindow, [this] {
    if (records_.empty()) return;
    flush();
    openWindow();
  });
}

}  // namespace netbridge::relay
