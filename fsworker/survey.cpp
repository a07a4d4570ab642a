#include <fmt/format.h>

#include <algorithm>

#include "fsworker/operations.h"
#include "fsworker/tree.h"
#include "ipc/bytes.h"
#include "ipc/digest.h"

namespace fsworker {
namespace {

// The names travel in one message to the relay, which takes a megabyte.
constexpr size_t kMaxNameBytes = 200'000;

struct Names {
  void add(const Entry& entry) {
    ++count;
    bytes += entry.path.text().size() + sizeof R"("",)";
    if (bytes > kMaxNameBytes) return;
    kept.push_back(fmt::format("{}{}", entry.path.text(), entry.isFolder() ? "/" : ""));
  }

  std::vector<std::string> kept;
  uint64_t count = 0;
  size_t bytes = 0;
};

}  // namespace

void survey(const Workspace& workspace, ipc::FromWorker::Survey::Builder result) {
  std::vector<std::string> files;
  Names hidden;
  Names allowed;
  Tree tree(workspace, resolveToRead(workspace, "."));
  while (const auto item = tree.next()) {
    const Entry& entry = item->entry;
    const bool visible = entry.visible();
    // The agent gets to see these names, so none may come from outside its scope.
    if (entry.standing.hidden && entry.standing.inScope && !visible) hidden.add(entry);
    if (!visible) continue;
    if (entry.standing.lifted) allowed.add(entry);
    if (entry.isFolder()) tree.enter(*item);
    if (entry.type != ipc::NodeType::FILE) continue;
    files.push_back(fmt::format("{}:{}", entry.path.text(), sizeOf(*item->folder, entry)));
  }
  std::ranges::sort(files);
  result.setDirectoryHash(ipc::bytes(ipc::sha256Hex(fmt::to_string(fmt::join(files, "\n")))));
  result.setFiles(files.size());
  ipc::fill(result.initHidden(ipc::count(hidden.kept)), hidden.kept);
  result.setHiddenCount(hidden.count);
  ipc::fill(result.initAllowed(ipc::count(allowed.kept)), allowed.kept);
}

}  // namespace fsworker
