#include "fsworker/stage/manifest.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <span>

#include "fsworker/paths/files.h"
#include "ipc/bytes.h"
#include "ipc/frame.h"

namespace fsworker {
namespace {

using Stored = ipc::ManifestEntry;

constexpr const char* kFileName = "manifest";
constexpr const char* kNextFileName = "manifest.new";
constexpr size_t kRecordsInFrame = 512;
constexpr uint64_t kMaxRetiredRoom = uint64_t{32} << 20;
constexpr size_t kMaxFrame = 16 * ipc::kSmallFrame;

Stamp decode(Stored::Stamp::Reader stamp) {
  return {stamp.getInode(), stamp.getSize(), stamp.getModified(), stamp.getChanged()};
}

Record decode(Stored::Record::Reader record) {
  return {.kind = static_cast<Record::Kind>(record.getKind()),
          .mode = record.getMode(),
          .project = decode(record.getProject()),
          .staged = decode(record.getStaged()),
          .offset = record.getOffset(),
          .size = record.getSize(),
          .holdsPackages = record.getHoldsPackages(),
          .reason = ipc::copy(record.getReason()),
          .isTracked = record.getIsTracked()};
}

void encode(const Stamp& stamp, Stored::Stamp::Builder field) {
  field.setInode(stamp.inode);
  field.setSize(stamp.size);
  field.setModified(stamp.modified);
  field.setChanged(stamp.changed);
}

void encode(const Manifest::Item& item, bool namesFolder, Stored::Record::Builder field) {
  const auto& [path, record] = item;
  if (namesFolder) field.setFolder(ipc::bytes(path.parent().text()));
  field.setName(ipc::bytes(path.name()));
  field.setKind(record.kind);
  field.setMode(record.mode);
  encode(record.project, field.initProject());
  encode(record.staged, field.initStaged());
  field.setOffset(record.offset);
  field.setSize(record.size);
  field.setHoldsPackages(record.holdsPackages);
  field.setIsTracked(record.isTracked);
  if (!record.reason.empty()) field.setReason(ipc::bytes(record.reason));
}

std::string framesOf(std::span<const Manifest::Item> items) {
  std::string frames;
  while (!items.empty()) {
    ipc::Draft<Stored> entry;
    auto list = entry->initRecords(static_cast<unsigned>(std::min(items.size(), kRecordsInFrame)));
    for (unsigned i = 0; i < list.size(); ++i) {
      encode(items[i], i == 0 || items[i].first.parent() != items[i - 1].first.parent(), list[i]);
    }
    items = items.subspan(list.size());
    frames += entry.encode();
  }
  return frames;
}

std::string frameOf(const StageRules& rules) {
  ipc::Draft<Stored> entry;
  auto field = entry->initRules();
  ipc::fill(field.initExclude(ipc::count(rules.exclude)), rules.exclude);
  ipc::fill(field.initAllow(ipc::count(rules.allow)), rules.allow);
  field.setRelease(ipc::bytes(rules.release));
  field.setStandInKey(ipc::bytes(rules.standInKey));
  return entry.encode();
}

// Empty at the end, and where a crash has cut the file off.
std::optional<ipc::Frame> frameAt(const ipc::Fd& file, uint64_t offset) try {
  for (ipc::FrameReader reader(kMaxFrame);;) {
    const std::span<char> space = reader.space();
    const size_t count = ipc::check(pread(file.get(), space.data(), space.size(), offset), "read");
    if (count == 0) return std::nullopt;
    if (auto frame = reader.advance(count)) return frame;
    offset += count;
  }
} catch (const ipc::ProtocolError&) {
  return std::nullopt;
}

}  // namespace

StageRules StageRules::of(ipc::StageRules::Reader stored) {
  return {ipc::copy(stored.getExclude()), ipc::copy(stored.getAllow()),
          ipc::copy(stored.getRelease()), ipc::copy(stored.getStandInKey())};
}

std::optional<Manifest::Item> Manifest::catchUp() {
  // What could not be saved never happened, as after a crash.
  if (!file_ || statusOf(file_).st_nlink == 0 || !unsaved_.empty()) {
    file_ = openAt(data_, kFileName, O_RDWR | O_CREAT, 0600);
    end_ = stored_ = count_ = 0;
    folders_.clear();
    unsaved_.clear();
    replaced_.clear();
  }
  std::optional<Item> intent;
  while (const auto frame = frameAt(file_, end_)) {
    intent = take(frame->as<Stored>());
    end_ += sizeof(uint32_t) + frame->size();
  }
  if (static_cast<uint64_t>(statusOf(file_).st_size) > end_) {
    ipc::check(ftruncate(file_.get(), end_), kFileName);
  }
  bases_.findEnd();
  return intent;
}

std::optional<Manifest::Item> Manifest::take(Stored::Reader entry) {
  if (entry.isIntent()) {
    const auto record = entry.getIntent();
    return Item(RelativePath::parse(ipc::view(record.getFolder())) / ipc::view(record.getName()),
                decode(record));
  }
  if (entry.isRules()) rules_ = StageRules::of(entry.getRules());
  if (!entry.isRecords()) return std::nullopt;
  Records* records = nullptr;
  for (const auto record : entry.getRecords()) {
    if (records == nullptr || record.hasFolder())
      records = &folders_[ipc::copy(record.getFolder())];
    put(*records, ipc::view(record.getName()), decode(record));
    ++stored_;
  }
  return std::nullopt;
}

void Manifest::put(Records& records, std::string_view name, Record record) {
  count_ -= records.size();
  if (record.kind == Record::None) {
    records.erase(std::string(name));
  } else {
    records.insert_or_assign(records.end(), std::string(name), std::move(record));
  }
  count_ += records.size();
}

const Manifest::Records& Manifest::in(const RelativePath& folder) const {
  static const Records none;
  const auto found = folders_.find(std::string(folder.text()));
  return found == folders_.end() ? none : found->second;
}

Record Manifest::of(const RelativePath& path) const {
  if (path.isRoot()) return {.kind = Record::Folder, .mode = S_IFDIR};
  const Records& records = in(path.parent());
  const auto found = records.find(path.name());
  return found == records.end() ? Record() : found->second;
}

std::vector<Manifest::Item> Manifest::allThat(bool (*fits)(const Record&)) const {
  std::vector<Item> items;
  for (const auto& [folder, records] : folders_) {
    for (const auto& [name, record] : records) {
      if (fits(record)) items.emplace_back(RelativePath::parse(folder) / name, record);
    }
  }
  std::ranges::sort(items, {}, &Item::first);
  return items;
}

void Manifest::set(const RelativePath& path, const Record& record) {
  const Record old = of(path);
  const bool keepsBase = record.size > 0 && record.offset == old.offset;
  if (old.size > 0 && !keepsBase) replaced_.push_back(old);
  put(folders_[std::string(path.parent().text())], path.name(), record);
  unsaved_.emplace_back(path, record);
}

void Manifest::forget(const RelativePath& path) {
  while (!in(path).empty()) forget(path / in(path).begin()->first);
  if (of(path).kind == Record::None) return;
  doubt(path.parent());
  set(path, {});
}

void Manifest::doubt(const RelativePath& folder) {
  Record record = of(folder);
  if (std::exchange(record.project, {}) != Stamp()) set(folder, record);
}

void Manifest::append(const std::string& frames) {
  writeAt(file_, end_, frames);
  end_ += frames.size();
}

void Manifest::save() {
  append(framesOf(unsaved_));
  stored_ += std::exchange(unsaved_, {}).size();
  for (const Record& record : std::exchange(replaced_, {})) bases_.retire(record);
  if (bases_.retiredRoom() > kMaxRetiredRoom) freeBases();
}

bool Manifest::sync() const {
  return bases_.sync() && fdatasync(file_.get()) == 0;
}

// Without the sync, a power cut could bring back a record whose base is gone.
void Manifest::freeBases() {
  if (bases_.retiredRoom() > 0 && sync()) bases_.releaseRetired();
}

void Manifest::saveRules(const StageRules& rules) {
  save();
  if (rules != rules_) append(frameOf(rules));
  rules_ = rules;
}

void Manifest::saveIntent(const RelativePath& path, const Record& record) {
  save();
  ipc::Draft<Stored> entry;
  encode({path, record}, true, entry->initIntent());
  append(entry.encode());
}

void Manifest::compact() {
  save();
  if (stored_ <= count_ + count_ / 4 + kRecordsInFrame) return;
  std::string frames = frameOf(rules_);
  for (const auto& [folder, records] : folders_) {
    std::vector<Item> items;
    const RelativePath parent = RelativePath::parse(folder);
    for (const auto& [name, record] : records) items.emplace_back(parent / name, record);
    frames += framesOf(items);
  }
  ipc::Fd next = openAt(data_, kNextFileName, O_RDWR | O_CREAT | O_TRUNC, 0600);
  writeAt(next, 0, frames);
  ipc::check(fdatasync(next.get()), kFileName);
  ipc::check(renameat(data_.get(), kNextFileName, data_.get(), kFileName), kFileName);
  file_ = std::move(next);
  end_ = frames.size();
  stored_ = count_;
}

}  // namespace fsworker
