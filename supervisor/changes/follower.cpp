#include "supervisor/changes/follower.h"

#include <sys/inotify.h>

namespace supervisor {
namespace {

using namespace std::chrono_literals;

// An editor's save is several steps, and they are best taken together.
constexpr auto kSettling = 200ms;
constexpr auto kRetry = 700ms;

}  // namespace

// The first round, which sets the watches, waits too: a short run then never pays for them.
Follower::Follower(ipc::Loop& loop, StagerClient& stager, std::function<bool()> hasHeadMoved)
    : stager_(stager),
      hasHeadMoved_(std::move(hasHeadMoved)),
      inotify_(inotify_init1(IN_NONBLOCK | IN_CLOEXEC)),
      replies_(loop, stager.child().channel().fd()),
      timer_(loop) {
  if (inotify_) saves_.emplace(loop, inotify_.get());
  ipc::Draft<ipc::ToStager> request;
  request->setWatch();
  stager_.send(request, inotify_.get());
  timer_.start(0ms, [this] { followIn(kSettling); });
}

void Follower::followIn(std::chrono::milliseconds delay) {
  timer_.start(delay, [this] { follow(); });
}

void Follower::follow() {
  if (hasHeadMoved_()) {
    setback_ = "your HEAD moved";
    return followIn(kRetry);
  }
  ipc::Draft<ipc::ToStager> request;
  request->setFollow();
  stager_.send(request);
  takeReply();
}

void Follower::takeReply() {
  if (!stager_.child().channel().hasInput()) {
    return replies_.onceReadable([this] { takeReply(); });
  }
  const ipc::Frame frame = stager_.receive(Turn::StagerFollowing);
  const auto reply = frame.as<ipc::FromStager>();
  setback_ = reply.isFailed() ? ipc::copy(reply.getFailed()) : "";
  if (!reply.isFollowed() || !saves_ || !reply.getFollowed().getIsWatching())
    return followIn(kRetry);
  saves_->onceReadable([this] { followIn(kSettling); });
}

}  // namespace supervisor
