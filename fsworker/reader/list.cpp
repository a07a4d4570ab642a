#include "fsworker/paths/folder.h"
#include "fsworker/reader/listing.h"
#include "fsworker/reader/notes.h"
#include "fsworker/reader/operations.h"

namespace fsworker {

void list(const Workspace& workspace, Source& source, const Located& folder,
          ipc::Action::Listing::Reader request, ipc::Result::Builder result) {
  const Place& place = folder.place;
  requireFolder(place);
  Listing listing(request.getMaxEntries());
  std::vector<policy::RelativePath> files;
  uint64_t seen = 0;
  Notes notes;
  notes.mentionScope(workspace.access, place.path);
  const Contents contents = folder.fetched ? Contents(workspace, std::string(folder.fetched->bytes),
                                                      Entry::of(workspace, place))
                                           : Contents::of(workspace, source, place);
  for (size_t i = 0; i < contents.size(); ++i) {
    Entry entry = contents[i];
    if (isSpecial(entry) && seen >= request.getSkip()) notes.omitted(Omission::Special, entry);
    if (!entry.visible() || seen++ < request.getSkip()) continue;
    if (!listing.add(entry.path.name(), entry.type)) break;
    if (request.getWithSizes() && entry.type == ipc::NodeType::FILE) {
      files.push_back(std::move(entry.path));
    }
  }
  listing.write(result.initEntries());
  notes.write(result);
  if (files.empty()) return;
  const std::vector<uint64_t> sizes = sizesOf(source, files);
  auto size = sizes.begin();
  for (auto item : result.getEntries().getItems()) {
    if (item.getType() == ipc::NodeType::FILE) item.setSize(*size++);
  }
}

}  // namespace fsworker
