#include <atomic>
#include <optional>

#include "fsworker/paths/lines.h"
#include "fsworker/paths/refusals.h"
#include "fsworker/reader/encoding.h"
#include "fsworker/reader/hard_links.h"
#include "fsworker/reader/operations.h"
#include "fsworker/reader/withholding.h"
#include "ipc/bytes.h"
#include "ipc/digest.h"

namespace fsworker {
namespace {

/// Lines counted from 0, without `end`.
struct LineRange {
  uint64_t first;
  uint64_t end;
};

// Some hosts make a model fill in every parameter. So each selector fixes one end of the range or
// both, and only a contradiction is an error.
LineRange selectLines(ipc::Action::Read::Reader request, uint64_t total, std::string_view shown) {
  std::optional<uint64_t> first;
  std::optional<uint64_t> end;
  const auto fix = [&](std::optional<uint64_t>& bound, uint64_t line) {
    line = std::min(line, total);
    if (bound.value_or(line) != line) {
      refuse(Reason::BadRequest,
             R"(head, tail, offset and limit ask for different lines of {}, which has {}. Give )"
             R"(only one of {{"head": 20}}, {{"tail": 20}} or {{"offset": 21, "limit": 20}})",
             shown, total);
    }
    bound = line;
  };
  if (request.getOffset() > std::max<uint64_t>(total, 1)) {
    refuse(Reason::BadRequest,
           "offset {} is past the end of {}, whose last line is {}; use tail for its end",
           request.getOffset(), shown, total);
  }
  if (request.getHead() != 0) {
    fix(first, 0);
    fix(end, request.getHead());
  }
  if (request.getTail() != 0) {
    fix(first, total - std::min<uint64_t>(request.getTail(), total));
    fix(end, total);
  }
  if (request.getOffset() != 0) fix(first, request.getOffset() - 1);
  if (request.getLimit() != 0) fix(end, first.value_or(0) + request.getLimit());
  return {first.value_or(0), end.value_or(total)};
}

// Below this, waking a thread takes longer than the hash that it could do meanwhile.
constexpr size_t kWorthAThread = 256 << 10;

void doBoth(const ipc::ThreadTeam& team, const std::array<std::function<void()>, 2>& steps) {
  std::atomic<size_t> next = 0;
  team.runOnAll([&] {
    for (size_t mine = 0; (mine = next++) < steps.size();) steps[mine]();
  });
}

}  // namespace

void read(const Workspace& workspace, const Located& file, ipc::Action::Read::Reader request,
          const ipc::ThreadTeam& team, ipc::Result::Builder result) {
  const Place& place = file.place;
  if (file.fetched && file.fetched->hasOtherNames) enforce(checkHardLinks(workspace, place.path));
  const std::string own = file.fetched ? std::string() : readWhole(workspace, place);
  const std::string_view onDisk = file.fetched ? file.fetched->bytes : own;
  Veil veil;
  std::string hash;
  const auto scan = [&] { veil = veilToServe(workspace, place, onDisk); };
  if (onDisk.size() < kWorthAThread) {
    scan();
  } else {
    doBoth(team, {[&] { hash = ipc::contentHash(onDisk); }, scan});
  }
  const std::string_view whole = veil.replaces() ? veil.shown : onDisk;
  if (hash.empty() || veil.replaces()) hash = ipc::contentHash(whole);
  if (veil.replaces()) result.setReplaced(ipc::bytes(veil.cause));
  if (request.getAsText()) requireText(whole, place.shown);

  std::string_view selected = whole;
  LineRange range{};
  if ((request.getHead() | request.getTail() | request.getOffset() | request.getLimit()) != 0) {
    range = selectLines(request, countLines(whole), place.shown);
    selected.remove_prefix(skipLines(selected, 0, range.first));
    selected = selected.substr(0, skipLines(selected, 0, range.end - range.first));
    // Clients expect head and tail to put line ends only between lines.
    const bool headOrTail = (request.getHead() | request.getTail()) != 0;
    if (headOrTail && selected.size() < whole.size()) selected = withoutLineEnd(selected);
  }

  auto content = result.initContent();
  content.setFirstLine(static_cast<uint32_t>(range.first + 1));
  content.setFileSize(whole.size());
  content.setFileHash(ipc::bytes(hash));
  content.setBytes(ipc::bytes(selected));
}

}  // namespace fsworker
