#include <fmt/format.h>

#include <algorithm>

#include "fsworker/paths/folder.h"
#include "fsworker/paths/readahead.h"
#include "fsworker/paths/refusals.h"
#include "fsworker/reader/operations.h"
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

  void writeTo(capnp::List<capnp::Data>::Builder field) {
    std::ranges::sort(kept);
    ipc::fill(field, kept);
  }

  std::vector<std::string> kept;
  uint64_t count = 0;
  size_t bytes = 0;
};

/// Hashes the line PATH:SIZE of each file, in sorted order, holding only the folders that it is in.
struct Survey {
  /// NAME:SIZE for a file, and NAME/ for all the lines of a folder: these sort as whole lines
  /// would. A folder's has the index of its entry.
  using Endings = std::vector<std::pair<std::string, size_t>>;

  void take(const Contents& contents, const ipc::AddBytes& hash) {
    const policy::RelativePath& folder = contents.folder().path;
    const Endings endings = sortedEndings(contents);
    Readahead readahead;
    for (auto ending = endings.begin(); ending != endings.end(); ++ending) {
      if (ending->first.ends_with('/')) {
        succeeds([&] { take(read(readahead, contents, {ending, endings.end()}), hash); });
        continue;
      }
      if (files++ > 0) hash("\n");
      if (!folder.isRoot()) hash(fmt::format("{}/", folder.text()));
      hash(ending->first);
    }
  }

  /// The folder that the first of `rest` stands for.
  Contents read(Readahead& readahead, const Contents& outer,
                std::span<const Endings::value_type> rest) {
    const Entry folder = outer[rest.front().second];
    const auto upcoming = [&, at = size_t{0}]() mutable -> std::optional<policy::RelativePath> {
      while (++at < rest.size()) {
        if (rest[at].first.ends_with('/')) return outer[rest[at].second].path;
      }
      return std::nullopt;
    };
    return {workspace, readahead.namesIn(source, folder.path, upcoming), folder};
  }

  Endings sortedEndings(const Contents& contents) {
    Endings endings;
    std::vector<policy::RelativePath> unsized;
    const auto addSizes = [&] {
      const std::vector<uint64_t> sizes = sizesOf(source, unsized);
      for (size_t i = 0; i < sizes.size(); ++i) {
        endings.emplace_back(fmt::format("{}:{}", unsized[i].name(), sizes[i]), 0);
      }
      unsized.clear();
    };
    for (size_t i = 0; i < contents.size(); ++i) {
      Entry entry = contents[i];
      const bool visible = entry.visible();
      if (entry.standing.hidden && entry.standing.inScope && !visible) hidden.add(entry);
      if (!visible) continue;
      if (entry.standing.lifted) allowed.add(entry);
      if (entry.isFolder()) endings.emplace_back(entry.name() + '/', i);
      if (entry.type == ipc::NodeType::FILE) unsized.push_back(std::move(entry.path));
      if (unsized.size() == source.reach()) addSizes();
    }
    addSizes();
    std::ranges::sort(endings);
    return endings;
  }

  const Workspace& workspace;
  Source& source;
  uint64_t files = 0;
  Names hidden;
  Names allowed;
};

}  // namespace

void survey(const Workspace& workspace, Source& source, ipc::FromWorker::Survey::Builder result) {
  const Place root = resolveToRead(workspace, ".");
  Survey found{workspace, source};
  result.setDirectoryHash(ipc::bytes(ipc::sha256HexOfPieces([&](const ipc::AddBytes& hash) {
    found.take(Contents::of(workspace, source, root), hash);
  })));
  result.setFiles(found.files);
  found.hidden.writeTo(result.initHidden(ipc::count(found.hidden.kept)));
  result.setHiddenCount(found.hidden.count);
  found.allowed.writeTo(result.initAllowed(ipc::count(found.allowed.kept)));
}

}  // namespace fsworker
