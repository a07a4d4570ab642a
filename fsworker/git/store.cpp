#include "fsworker/git/store.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "ipc/digest.h"
#include "ipc/git_file.h"

namespace fsworker::git {
namespace {

namespace fs = std::filesystem;
using ipc::bytes;
using ipc::copy;

constexpr size_t kMaxText = size_t{64} << 20;

std::string keyOf(std::string_view repository) {
  return repository.empty() ? "top" : ipc::sha256Hex(repository).substr(0, 16);
}

std::optional<Path> variableOf(ipc::ToGit::Setup::Reader setup, std::string_view start) {
  for (const std::string& variable : copy(setup.getEnvironment())) {
    if (variable.starts_with(start) && variable[start.size()] == '/') {
      return variable.substr(start.size());
    }
  }
  return std::nullopt;
}

}  // namespace

bool Offer::lacks(std::string_view path) const {
  return !path.starts_with(subfolder) || std::ranges::binary_search(absent, path);
}

Site::Site(ipc::ToGit::Setup::Reader setup)
    : git(copy(setup.getProgram()), copy(setup.getEnvironment())),
      project(copy(setup.getProject())),
      stage(copy(setup.getStage())),
      folder(copy(setup.getFolder())),
      files(copy(setup.getFiles())),
      inside(copy(setup.getOfferedInside())),
      home(variableOf(setup, "HOME=").value_or("/")),
      configHome(variableOf(setup, "XDG_CONFIG_HOME=").value_or(home / ".config")),
      shares(copy(setup.getShares())),
      signs(setup.getSigns()),
      exclude(copy(setup.getExclude())),
      allow(copy(setup.getAllow())),
      standInKey(copy(setup.getStandInKey())) {}

Path Site::offered(std::string_view repository) const {
  return folder / ipc::kGitOffered / keyOf(repository);
}

Path Site::offeredInside(std::string_view repository) const {
  return inside / keyOf(repository);
}

Path Site::received(std::string_view repository) const {
  return folder / ipc::kGitReceived / keyOf(repository);
}

Words Site::roster() const {
  Words names;
  if (const auto file = ipc::readGitFile(folder / ipc::kGitRoster)) {
    for (const auto it : file->as<ipc::GitRoster>().getRepositories()) {
      names.push_back(copy(it.getName()));
    }
  }
  return names;
}

std::string readText(const Path& file) {
  std::error_code missing;
  if (!fs::is_regular_file(file, missing)) return {};
  const std::string what = "cannot read " + file.native();
  const ipc::Fd fd(ipc::check(open(file.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC), what));
  return ipc::readAll(fd.get(), kMaxText, what);
}

std::string readOwnText(const Path& file) {
  return fs::is_symlink(file) ? "" : readText(file);
}

// Two reviews may write at once. Git passes over a name with this end.
NewFile::NewFile(Path path)
    : path_(std::move(path)),
      what_("cannot write " + path_.native()),
      draft_(path_.native() + ".XXXXXX.lock") {
  fs::create_directories(path_.parent_path());
  file_ = ipc::Fd(ipc::check(mkostemps(draft_.data(), sizeof ".lock" - 1, O_CLOEXEC), what_));
}

NewFile::~NewFile() {
  if (file_) unlink(draft_.c_str());
}

void NewFile::write(std::string_view bytes) const {
  ipc::writeAll(file_.get(), bytes, what_);
}

void NewFile::sync() const {
  ipc::check(fsync(file_.get()), what_);
}

void NewFile::finish() {
  ipc::check(fchmod(file_.get(), 0644), what_);
  ipc::check(rename(draft_.c_str(), path_.c_str()), what_);
  file_ = ipc::Fd();
}

void writeText(const Path& file, std::string_view text) {
  NewFile fresh(file);
  fresh.write(text);
  fresh.finish();
}

void writeDurably(const Path& file, std::string_view text) {
  NewFile fresh(file);
  fresh.write(text);
  fresh.sync();
  fresh.finish();
}

std::optional<ipc::Frame> readUnsynced(const Path& file) {
  std::error_code missing;
  return fs::is_empty(file, missing) ? std::nullopt : ipc::readGitFile(file);
}

void copyIndex(const Path& from, const Path& to) {
  fs::remove(to);
  fs::remove(to.native() + ".lock");
  if (!fs::is_regular_file(fs::symlink_status(from))) return;
  const fs::file_time_type time = fs::last_write_time(from);
  fs::copy_file(from, to);
  fs::last_write_time(to, time);
}

std::optional<Offer> readOffer(const Path& file) {
  const std::optional<ipc::Frame> frame = readUnsynced(file);
  if (!frame) return std::nullopt;
  const auto stored = frame->as<ipc::GitOffer>();
  Offer offer{.workTree = copy(stored.getWorkTree()),
              .head = {copy(stored.getBranch()), copy(stored.getHead())},
              .refs = mapOf(stored.getRefs()),
              .files = mapOf(stored.getFiles()),
              .absent = copy(stored.getAbsent()),
              .subfolder = copy(stored.getSubfolder())};
  for (const auto it : stored.getSettings()) {
    offer.settings[copy(it.getName())].push_back(copy(it.getValue()));
  }
  return offer;
}

void writeOffer(const Path& file, const Offer& offer) {
  std::vector<std::pair<std::string_view, std::string_view>> settings;
  for (const auto& [key, values] : offer.settings) {
    for (const std::string& value : values) settings.emplace_back(key, value);
  }
  ipc::Draft<ipc::GitOffer> stored;
  stored->setWorkTree(bytes(offer.workTree.native()));
  stored->setBranch(bytes(offer.head.branch));
  stored->setHead(bytes(offer.head.id));
  fillPairs(stored->initRefs(ipc::count(offer.refs)), offer.refs);
  fillPairs(stored->initSettings(ipc::count(settings)), settings);
  fillPairs(stored->initFiles(ipc::count(offer.files)), offer.files);
  ipc::fill(stored->initAbsent(ipc::count(offer.absent)), offer.absent);
  stored->setSubfolder(bytes(offer.subfolder));
  writeText(file, ipc::gitFileOf(stored.encode()));
}

Head readBase(const Site& site, std::string_view repository) {
  const std::optional<ipc::Frame> frame = ipc::readGitFile(site.received(repository) / "base");
  if (!frame) return {};
  return {copy(frame->as<ipc::GitState>().getBranch()), copy(frame->as<ipc::GitState>().getHead())};
}

void writeBase(const Site& site, std::string_view repository, const Head& base) {
  ipc::Draft<ipc::GitState> stored;
  stored->setBranch(bytes(base.branch));
  stored->setHead(bytes(base.id));
  writeDurably(site.received(repository) / "base", ipc::gitFileOf(stored.encode()));
}

std::map<std::string, std::string> mapOf(capnp::List<ipc::GitPair>::Reader pairs) {
  std::map<std::string, std::string> map;
  for (const auto pair : pairs) map.emplace(copy(pair.getName()), copy(pair.getValue()));
  return map;
}

}  // namespace fsworker::git
