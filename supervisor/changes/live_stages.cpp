#include "supervisor/changes/live_stages.h"

namespace supervisor {

void LiveStages::goLive(const Overlay* outer) {
  std::vector<std::filesystem::path> layered;
  for (LiveStage& stage : stages_) {
    stage.awaitRefresh();
    if (stage.folder().isLayered()) layered.push_back(stage.folder().path());
  }
  if (!layered.empty()) overlay_.emplace(layered, outer);
  if (const Overlay* inmost = overlay_ ? &*overlay_ : outer) entrance_ = inmost->entrance();
  size_t mounted = 0;
  for (LiveStage& stage : stages_) {
    if (stage.folder().isLayered()) stage.setLookout(overlay_->lookoutOf(mounted));
    stage.goLive(loop_, stage.folder().isLayered() ? overlay_->dataOf(mounted++) : -1);
  }
}

void LiveStages::noteSession(const std::string& id) const {
  for (const LiveStage& stage : stages_) stage.folder().noteRun(id);
}

std::vector<std::string> LiveStages::end() {
  std::vector<std::string> warnings;
  for (LiveStage& stage : stages_) std::ranges::move(stage.end(), std::back_inserter(warnings));
  overlay_.reset();
  return warnings;
}

LiveStage* LiveStages::of(const std::filesystem::path& root) {
  const auto isIt = [&](const LiveStage& stage) { return stage.project().root == root; };
  const auto found = std::ranges::find_if(stages_, isIt);
  return found == stages_.end() ? nullptr : &*found;
}

}  // namespace supervisor
