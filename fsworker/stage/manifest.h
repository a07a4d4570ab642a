#pragma once

#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "fsworker/stage/bases.h"
#include "fsworker/stage/beneath.h"
#include "ipc/stager.capnp.h"

namespace fsworker {

/// What decides which files a stage is given.
struct StageRules {
  static StageRules of(ipc::StageRules::Reader stored);

  bool operator==(const StageRules&) const = default;

  std::vector<std::string> exclude;
  std::vector<std::string> allow;
  std::string release;
  std::string standInKey;
};

/// A stage's records. Its file is only appended to, so that a change costs little, a crash cuts off
/// at most the last entry, and other processes can catch up. Use it through a Stage, which locks
/// it.
class Manifest {
 public:
  using Records = std::map<std::string, Record, std::less<>>;
  using Item = std::pair<RelativePath, Record>;

  /// `data` must outlive it.
  explicit Manifest(const ipc::Fd& data) : data_(data), bases_(data) {}

  /// Reads what has been appended since the last call. Returns the intent of a process that died.
  std::optional<Item> catchUp();

  const Records& in(const RelativePath& folder) const;
  Record of(const RelativePath& path) const;
  /// By path.
  std::vector<Item> allThat(bool (*fits)(const Record&)) const;
  const StageRules& rules() const { return rules_; }
  Bases& bases() { return bases_; }

  /// These three are stored by the next of the calls below.
  void set(const RelativePath& path, const Record& record);
  /// With all below it.
  void forget(const RelativePath& path);
  /// Has the project's folder listed again by the next refresh.
  void doubt(const RelativePath& folder);

  /// Also retires the bases that no record needs any more.
  void save();
  void saveRules(const StageRules& rules);
  /// To be answered by set(), with this record or the old one.
  void saveIntent(const RelativePath& path, const Record& record);

  /// Makes what is saved, and its bases, outlast a power cut. Returns false if the disk has failed.
  bool sync() const;

  /// Frees the bases that are retired.
  void freeBases();

  /// Writes the file anew if most of it is out of date.
  void compact();

 private:
  std::optional<Item> take(ipc::ManifestEntry::Reader entry);
  void append(const std::string& frames);
  void put(Records& records, std::string_view name, Record record);

  const ipc::Fd& data_;
  Bases bases_;
  ipc::Fd file_;
  uint64_t end_ = 0;
  size_t stored_ = 0;
  size_t count_ = 0;
  StageRules rules_;
  std::unordered_map<std::string, Records> folders_;
  std::vector<Item> unsaved_;
  std::vector<Record> replaced_;
};

}  // namespace fsworker
