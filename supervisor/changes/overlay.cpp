#include "supervisor/changes/overlay.h"

#include <fcntl.h>
#include <fmt/core.h>

#include "policy/text.h"
#include "supervisor/helpers/process.h"
#include "supervisor/launcher/message.h"
#include "supervisor/record/trees.h"

namespace supervisor {

namespace fs = std::filesystem;

Overlay::Overlay(const std::vector<fs::path>& stages, const Overlay* outer) {
  // A volatile mount leaves a mark there, which forbids the next.
  for (const fs::path& stage : stages) removeTree(AT_FDCWD, stage / "data/work/work");
  auto [ours, theirs] = ipc::makeSocketPair();
  auto [complaints, errors] = ipc::makePipe();
  const Process mounter({.role = "overlay",
                         .arguments = {stages.begin(), stages.end()},
                         .descriptors = {theirs.get(), errors.get(), errors.get()},
                         .namespaces = outer != nullptr ? outer->entrance() : std::vector<int>()});
  theirs = {};
  errors = {};
  std::optional<launcher::Message> reply = launcher::Message::receive(ours.get());
  // The kernel gives its own folders mode 0, on which `rm -r` of the state folder would fail.
  for (const fs::path& stage : stages) {
    std::error_code gone;
    for (const auto& entry : fs::recursive_directory_iterator(stage / "data/work", gone)) {
      permissions(entry, fs::perms::owner_all, gone);
    }
  }
  if (!reply) {
    throw std::runtime_error(
        fmt::format("cannot mount an overlay in the state folder: {}",
                    policy::trim(ipc::readAll(complaints.get(), 1024, "cannot hear why"))));
  }
  descriptors_.resize(kNamespaces + 2 * stages.size());
  for (ipc::Fd& descriptor : descriptors_) descriptor = reply->takeDescriptor();
}

fs::path Overlay::lookoutOf(size_t stage) const {
  return fmt::format("/proc/self/fd/{}/tree", descriptors_.at(kNamespaces + 2 * stage + 1).get());
}

}  // namespace supervisor
