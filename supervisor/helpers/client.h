#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <system_error>
#include <utility>

#include "ipc/bytes.h"
#include "ipc/link.h"
#include "supervisor/helpers/vetting.h"

namespace supervisor {

/// Our end of the conversation with one helper. All that it says passes the permit table. Whatever
/// goes wrong is thrown under the helper's name, and after that every call throws.
template <typename To, typename From>
class Client {
 public:
  struct Listener {
    std::function<Turn()> turn;
    std::function<void(ipc::Frame)> onMessage;
    /// Says whether the end of the channel is no failure. `fault` is as for ipc::Link.
    std::function<bool(std::string_view fault)> excusesEnd;
    ipc::Callback onDrained;
  };

  explicit Client(Child child) : child_(std::move(child)) {}
  Client(const Client&) = delete;

  Child& child() { return child_; }

  /// Its first message.
  ipc::Frame awaitFirst(Turn turn) {
    ipc::Frame frame = child_.receiveFirst();
    vetted<From>(child_, frame, turn);
    return frame;
  }

  /// The walls that it has put up itself. Throws unless seccomp is among them.
  std::vector<std::string> wallsIn(const ipc::Frame& first) {
    std::vector<std::string> walls = ipc::copy(first.as<From>().getReady().getWalls());
    if (std::ranges::count(walls, "seccomp") == 0) throw child_.failure("it is not confined");
    return walls;
  }

  /// These two block.
  void send(ipc::Draft<To>& request, int attached = -1) {
    guard([&] { child_.channel().send(request, attached); });
  }
  ipc::Frame receive(Turn turn, ipc::Fd* attached = nullptr) {
    std::optional<ipc::Frame> frame;
    guard([&] {
      frame = child_.channel().receive(attached);
      if (!frame) throw child_.failure("");
      vetted<From>(child_, *frame, turn);
    });
    return std::move(*frame);
  }

  /// For frames that a helper need not hear before it fails. If it has left, receive() says why.
  void sendBeforeReply(std::string_view frames) {
    guard([&] {
      try {
        child_.channel().sendEncoded(frames);
      } catch (const std::system_error& error) {
        if (error.code() != std::errc::broken_pipe && error.code() != std::errc::connection_reset)
          throw;
      }
    });
  }

  /// Runs `step`, in which a ProtocolError is the helper's fault.
  void guard(const auto& step) try {
    if (std::exchange(failed_, true)) throw std::runtime_error(child_.name() + " has failed");
    step();
    failed_ = false;
  } catch (const ipc::ProtocolError& error) {
    throw child_.failure(error.what());
  } catch (const std::system_error&) {
    throw child_.failure("");
  }

  /// Makes the loop throw if the helper dies or speaks between two requests.
  void expectSilence(ipc::Loop& loop) {
    if (!watch_) watch_.emplace(loop, child_.channel().fd());
    watch_->onceReadable([this, &loop] {
      if (failed_) return;
      if (child_.channel().hasInput()) receive(Turn::Silent);
      expectSilence(loop);
    });
  }

  /// From now on, nothing blocks: requests go through the link, and messages to the listener.
  ipc::Link& listen(ipc::Loop& loop, size_t maxFrame, const Listener& listener) {
    const auto onFrame = [listener](ipc::Frame frame) {
      requirePermit(listener.turn(), frame.as<From>().which());
      listener.onMessage(std::move(frame));
    };
    const auto onClosed = [this, listener](std::string_view fault) {
      if (!listener.excusesEnd || !listener.excusesEnd(fault)) throw child_.failure(fault);
    };
    return link_.emplace(loop, std::move(child_.channel()).release(), maxFrame,
                         ipc::Link::Handlers{onFrame, onClosed, listener.onDrained});
  }

  /// The helper then leaves by itself.
  void hangUp() {
    watch_.reset();
    link_.reset();
    std::move(child_.channel()).release();
  }

 private:
  Child child_;
  std::optional<ipc::Watch> watch_;
  std::optional<ipc::Link> link_;
  bool failed_ = false;
};

}  // namespace supervisor
