// Two threads take files from one walk, as in a search. The scan only informs the buyer: whether a
// file is served is decided again whenever it is read.

#include <algorithm>
#include <atomic>
#include <chrono>
#include <map>
#include <mutex>

#include "fsworker/paths/tree.h"
#include "fsworker/reader/file_queue.h"
#include "fsworker/reader/hard_links.h"
#include "fsworker/reader/listing.h"
#include "fsworker/reader/operations.h"
#include "fsworker/reader/withholding.h"
#include "ipc/bytes.h"
#include "policy/hidden_names.h"
#include "policy/letter_case.h"
#include "policy/scan/secrets.h"

namespace fsworker {
namespace {

using Cause = ipc::FromWorker::ScanReport::Cause;
using Clock = std::chrono::steady_clock;

constexpr size_t kMaxSecretsInFile = 20;
constexpr std::chrono::milliseconds kProgressInterval{100};
// For each of the report's three lists, so that together they fit a frame.
constexpr size_t kMaxBytes = kMaxListBytes / 2;

constexpr std::string_view kDependencyFolders[] = {
    ".bundle",       ".gradle",      ".nox",          ".pnpm-store",    ".tox",
    ".venv",         "Pods",         "__pycache__",   "__pypackages__", "bower_components",
    "jspm_packages", "node_modules", "site-packages", "vendor",         "venv",
};

struct Finding {
  std::string path;
  bool isFolder;
  Cause cause;
  std::string_view rule;
  uint32_t line = 0;
  bool allowed = false;
  bool replaced = false;
};

Finding findingAt(const Entry& entry, Cause cause, std::string_view rule = {}) {
  return {std::string(entry.path.text()), entry.isFolder(), cause, rule};
}

// The innermost name that is a cause. If none is, only --exclude is left.
Finding concealment(const Entry& entry) {
  Finding finding = findingAt(entry, Cause::EXCLUDED);
  finding.allowed = entry.standing.lifted;
  policy::RelativePath prefix;
  for (const std::string_view name : entry.path.components()) {
    prefix = prefix / name;
    const std::string folded = policy::foldCase(prefix.text());
    if (policy::isSecretName(folded)) finding.cause = Cause::SECRET_NAME;
    if (policy::isReservedName(folded)) finding.cause = Cause::RESERVED;
  }
  return finding;
}

class ProjectScan {
 public:
  ProjectScan(const Workspace& workspace, Source& source, bool includeIgnored,
              const ScanProgress& progress)
      : workspace_(workspace),
        includeIgnored_(includeIgnored),
        progress_(progress),
        tree_(workspace, source, resolveToRead(workspace, "."),
              includeIgnored ? IgnoreRules() : IgnoreRules::above(workspace, source, {})) {}

  void run(const ipc::ThreadTeam& team, const Sources& sources) {
    FileQueue queue([this] { return walkOn(); });
    sources.runOnAll(team, [&](Source& source) {
      queue.drain(source, workspace_.maxFileSize, [this](const Job& job, const Fetched& file) {
        scanFile(job, file);
        return true;
      });
    });
  }

  void write(ipc::FromWorker::ScanReport::Builder report) const {
    report.setFiles(files_);
    report.setBytes(bytes_);
    report.setOmitted(omitted_);
    report.setIgnoredFiles(ignoredFiles_);
    ipc::fill(report.initSkippedFolders(ipc::count(skippedFolders_)), skippedFolders_);
    auto fields = report.initFindings(ipc::count(findings_));
    unsigned index = 0;
    for (const auto& [rank, finding] : findings_) {
      auto field = fields[index++];
      field.setPath(ipc::bytes(finding.path));
      field.setIsFolder(finding.isFolder);
      field.setCause(finding.cause);
      field.setRule(ipc::bytes(finding.rule));
      field.setLine(finding.line);
      field.setAllowed(finding.allowed);
      field.setReplaced(finding.replaced);
    }
  }

 private:
  using Job = FileQueue::Job;

  std::optional<Job> walkOn() {
    const std::lock_guard lock(mutex_);
    reportProgress();
    while (std::optional<Tree::Item> item = tree_.next()) {
      ++rank_;
      if (visit(*item)) return Job{rank_, std::move(item->entry.path)};
    }
    return std::nullopt;
  }

  /// Returns whether it is a file to scan.
  bool visit(const Tree::Item& item) {
    const Entry& entry = item.entry;
    const policy::Standing& standing = entry.standing;
    const bool visible = entry.visible();
    if (standing.inScope && (visible ? standing.lifted : standing.hidden)) {
      keep(rank_, concealment(entry));
    }
    if (!visible || entry.type == ipc::NodeType::LINK) return false;
    // What the buyer lifted is the likeliest to hold a secret, and the likeliest to be ignored.
    const bool ignored = !standing.lifted && !standing.hidden && tree_.ignores(item);
    if (!entry.isFolder()) {
      ignoredFiles_ += ignored ? 1 : 0;
      return !ignored;
    }
    if (ignored || (!includeIgnored_ && std::ranges::count(kDependencyFolders, entry.name()) > 0)) {
      if (fits(skippedBytes_, entry.path.text())) skippedFolders_.emplace_back(entry.path.text());
    } else if (!tree_.enter(item)) {
      keep(rank_, findingAt(entry, Cause::UNREAD, "unreadable"));
    }
    return false;
  }

  void scanFile(const Job& job, const Fetched& file) {
    if (file.error != 0 || file.partial) {
      const std::lock_guard lock(mutex_);
      return keep(job.rank, {std::string(job.path.text()), false, Cause::UNREAD,
                             file.partial ? "too-large" : "unreadable"});
    }
    ++files_;
    bytes_ += file.bytes.size();
    if (file.hasOtherNames && checkHardLinks(workspace_, job.path)) {
      const std::lock_guard lock(mutex_);
      return keep(job.rank, {std::string(job.path.text()), false, Cause::CONTENT, "hard-link"});
    }
    const std::vector<policy::Secret> secrets = policy::findSecrets(file.bytes, kMaxSecretsInFile);
    const bool replaced = !secrets.empty() && veilOver(workspace_, job.path, file.bytes).replaces();
    for (const policy::Secret& secret : secrets) {
      const std::lock_guard lock(mutex_);
      Finding finding{std::string(job.path.text()), false, Cause::CONTENT, secret.rule};
      finding.line = secret.line;
      finding.allowed = workspace_.access.allows(job.path);
      finding.replaced = replaced;
      keep(job.rank, std::move(finding));
    }
  }

  // Withheld files have room of their own, so that no number of names can crowd them all out.
  void keep(size_t rank, Finding finding) {
    const bool withheld = finding.cause == Cause::CONTENT && !finding.allowed;
    if (!fits(withheld ? withheldBytes_ : otherBytes_, finding.path)) return;
    findings_.emplace(rank, std::move(finding));
  }

  bool fits(size_t& used, std::string_view path) {
    used += sizeof(Finding) + path.size();
    omitted_ += used > kMaxBytes ? 1 : 0;
    return used <= kMaxBytes;
  }

  void reportProgress() {
    const Clock::time_point now = Clock::now();
    if (now < nextProgress_) return;
    progress_(files_);
    nextProgress_ = now + kProgressInterval;
  }

  const Workspace& workspace_;
  const bool includeIgnored_;
  const ScanProgress& progress_;
  std::atomic<uint64_t> files_ = 0;
  std::atomic<uint64_t> bytes_ = 0;

  std::mutex mutex_;  // Guards the rest.
  Tree tree_;
  size_t rank_ = 0;
  /// By each entry's place in the walk.
  std::multimap<size_t, Finding> findings_;
  std::vector<std::string> skippedFolders_;
  uint64_t ignoredFiles_ = 0;
  uint64_t omitted_ = 0;
  size_t withheldBytes_ = 0;
  size_t otherBytes_ = 0;
  size_t skippedBytes_ = 0;
  Clock::time_point nextProgress_ = Clock::now() + kProgressInterval;
};

}  // namespace

void scan(const Workspace& workspace, const Sources& sources, bool includeIgnored,
          const ipc::ThreadTeam& team, const ScanProgress& progress,
          ipc::FromWorker::ScanReport::Builder result) {
  ProjectScan project(workspace, *sources.main, includeIgnored, progress);
  project.run(team, sources);
  project.write(result);
}

}  // namespace fsworker
