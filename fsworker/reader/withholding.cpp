#include "fsworker/reader/withholding.h"

#include <algorithm>
#include <array>
#include <atomic>

#include "fsworker/paths/files.h"
#include "fsworker/paths/folder.h"
#include "fsworker/paths/refusals.h"
#include "fsworker/reader/hard_links.h"

namespace fsworker {
namespace {

// Of a fixed size: a file that is pushed out is just scanned again. A version may be in any slot of
// its set. With one slot each, a tenth of 15,000 files would push each other out in every search.
using Set = std::array<std::atomic<size_t>, 8>;
alignas(sizeof(Set)) std::array<Set, size_t{1} << 14> cleanVersions;

}  // namespace

Treatment treatmentOf(const Workspace& workspace, const policy::RelativePath& path) {
  return workspace.access.allows(path) ? Treatment::Allowed : Treatment::Source;
}

Veil veilOver(const Workspace& workspace, const policy::RelativePath& path,
              std::string_view bytes) {
  return Veil::over(bytes, treatmentOf(workspace, path), workspace.standInKey);
}

Veil veilToServe(const Workspace& workspace, const Place& place, std::string_view bytes) {
  Veil veil = veilOver(workspace, place.path, bytes);
  if (veil.withholds) enforce(policy::withheld(place.path.text(), std::move(veil.cause)));
  return veil;
}

std::string readWhole(const Workspace& workspace, const Place& place) {
  requireFile(place);
  const File file(place.parent, place.name(), place.shown);
  if (file.status().st_nlink > 1) enforce(checkHardLinks(workspace, place.path));
  return file.read(workspace.maxFileSize);
}

void requireRestorable(const Workspace& workspace, const Place& place, std::string_view edited,
                       std::string_view shown, const policy::StandIns& standIns) {
  std::string why = objectionTo(edited, shown, standIns, treatmentOf(workspace, place.path));
  if (why.empty()) return;
  enforce(policy::Refusal{
      Reason::Withheld,
      fmt::format("{} is unchanged: {}. A stand-in takes the place of a secret, and works only "
                  "where you found it. Read the file again, and keep its stand-ins as they are",
                  place.shown, why),
      why});
}

bool CleanFiles::has(uint64_t version) {
  const Set& set = cleanVersions[version % cleanVersions.size()];
  return std::find(set.begin(), set.end(), version) != set.end();
}

void CleanFiles::add(uint64_t version) {
  Set& set = cleanVersions[version % cleanVersions.size()];
  auto* const unused = std::find(set.begin(), set.end(), size_t{0});
  (unused != set.end() ? *unused : set[version / cleanVersions.size() % set.size()]) = version;
}

}  // namespace fsworker
