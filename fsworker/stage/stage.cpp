#include "fsworker/stage/stage.h"

#include <sys/file.h>
#include <unistd.h>

#include "fsworker/stage/editor.h"
#include "fsworker/stage/sieve.h"

namespace fsworker {
namespace {

// What has no base comes back from the project, at the next start. So does a base with a secret,
// which setBase() may have been given, and then it is left out.
void restore(Manifest& manifest, const Sieve& sieve, Editor& editor, const RelativePath& path) {
  const Record record = manifest.of(path);
  if (record.kind == Record::Copied &&
      !sieve.findsSecretIn(path, record.isTracked, manifest.bases().of(record))) {
    editor.putBack(path);
  } else if (record.kind == Record::Folder) {
    if (!editor.makeFolder(path, record)) return;
    const Manifest::Records inner = manifest.in(path);
    for (const auto& [name, unused] : inner) restore(manifest, sieve, editor, path / name);
  } else if (record.wasSeen()) {
    manifest.forget(path);
  }
}

}  // namespace

Stage::Stage(Layers& layers, Manifest& manifest) : layers_(layers), manifest_(manifest) {
  ipc::check(TEMP_FAILURE_RETRY(flock(layers.data().get(), LOCK_EX)), "cannot lock the stage");
  try {
    if (const auto intent = manifest.catchUp()) Editor::settle(layers, manifest, *intent);
    unsynced().recover();
  } catch (...) {
    flock(layers.data().get(), LOCK_UN);
    throw;
  }
}

Stage::~Stage() {
  manifest_.freeBases();
  flock(layers_.data().get(), LOCK_UN);
}

Record Stage::recordOf(const RelativePath& path) const {
  Record record = manifest_.of(path);
  if (record.kind != Record::None || manifest_.of(path.parent()).kind != Record::Mirrored) {
    return record;
  }
  const auto linked = statusBeneath(layers_.lower(), path);
  if (!linked || S_ISDIR(linked->st_mode)) return record;
  return {Record::Linked, linked->st_mode & kStagedModeBits, Stamp::of(*linked)};
}

Extent Stage::baseOf(const Record& record) const {
  return manifest_.bases().of(record);
}

Extent Stage::contentOf(const RelativePath& path) const {
  return layers_.contentOf(path).bytes;
}

void Stage::setBase(const RelativePath& path, mode_t mode, const Extent& bytes) {
  Record record{S_ISDIR(mode) ? Record::Folder : Record::Copied, mode & kStagedModeBits};
  if (S_ISDIR(mode) && manifest_.of(path).isFolder()) return;
  // What a change waits against must not be taken out after a power cut.
  unsynced().flush();
  record.isTracked = manifest_.of(path).isTracked;
  if (mode != 0 && !manifest_.of(path.parent()).isFolder()) {
    setBase(path.parent(), S_IFDIR | S_IRWXU);
  }
  if (mode != 0 && !S_ISDIR(mode)) manifest_.bases().store(bytes, record);
  manifest_.forget(path);
  if (mode != 0) manifest_.set(path, record);
  manifest_.save();
}

bool Stage::follow(const RelativePath& path, mode_t mode, const Extent& bytes) {
  Editor editor(layers_, manifest_, Editor::newAside());
  if (mode == 0) return editor.replace(path, {}, {});
  RelativePath above;
  for (const RelativePath parent = path.parent(); const auto name : parent.components()) {
    const Record record = manifest_.of(above = above / name);
    if (record.isFolder()) continue;
    if (record.kind != Record::None) return false;
    if (!editor.makeFolder(above, {Record::Folder, S_IFDIR | S_IRWXU})) return false;
  }
  if (!editor.holdsBase(path, manifest_.of(path))) return false;
  unsynced().add({path});
  Record next{Record::Copied, mode & kStagedModeBits};
  std::string reason;
  const Sieve sieve(manifest_.rules(), {});
  return manifest_.bases().store(bytes, next, sieve.scanner(path, reason)) &&
         editor.replace(path, next, {0, UTIME_NOW});
}

void Stage::discard(const RelativePath& path, const std::string& batch) {
  Editor editor(layers_, manifest_, RelativePath() / "discarded" / batch);
  if (path.isRoot()) throw std::invalid_argument("a stage's top cannot be discarded");
  editor.setAside(path);
  if (recordOf(path).wasSeen()) {
    RelativePath above;
    for (const RelativePath parent = path.parent(); const auto name : parent.components()) {
      above = above / name;
      const Record record = manifest_.of(above);
      if (record.kind != Record::Folder || editor.makeFolder(above, record)) continue;
      editor.setAside(above);
      editor.makeFolder(above, record);
    }
    restore(manifest_, Sieve(manifest_.rules(), {}), editor, path);
  }
  manifest_.save();
}

}  // namespace fsworker
