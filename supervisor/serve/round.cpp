#include "supervisor/serve/round.h"

#include <algorithm>

#include "ipc/bytes.h"
#include "policy/letter_case.h"

namespace supervisor {
namespace {

bool isPlainWrite(const Call& call) {
  return Round::writesFile(call) && call.resolved == call.paths;
}

// The outermost name that it makes or changes, with a slash. It is folded, because a file system or
// the worker may take two spellings for one name.
std::string reachOf(const Call& call) {
  const ipc::Change::Reader change = call.change();
  const auto folders = change.getNewFolders();
  return policy::foldCase(ipc::view(folders.size() > 0 ? folders[0] : change.getPath())) + '/';
}

}  // namespace

bool Round::admits(const Call& call) const {
  if (!allPlain_ || !isPlainWrite(call) || bytes_ + call.size() > kMaxBytes ||
      checkWriteBudget(limits_, counts_, call.summary.size)) {
    return false;
  }
  const std::string reach = reachOf(call);
  return std::ranges::none_of(reaches_, [&](const std::string& other) {
    return reach.starts_with(other) || other.starts_with(reach);
  });
}

void Round::add(const Call& call) {
  allPlain_ = allPlain_ && isPlainWrite(call);
  reaches_.push_back(reachOf(call));
  bytes_ += call.size();
  ++counts_.writes;
  counts_.writtenBytes += call.summary.size;
}

}  // namespace supervisor
