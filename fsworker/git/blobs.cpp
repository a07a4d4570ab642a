#include "fsworker/git/blobs.h"

#include "fsworker/git/lfs.h"
#include "fsworker/git/review.h"

namespace fsworker::git {
namespace {

constexpr size_t kMaxBlob = size_t{32} << 20;

}  // namespace

Blobs::Batch::Batch(const Git& git, const char* mode)
    : Batch(git, mode, ipc::makePipe(), ipc::makePipe()) {}

Blobs::Batch::Batch(const Git& git, const char* mode, std::pair<ipc::Fd, ipc::Fd> input,
                    std::pair<ipc::Fd, ipc::Fd> output)
    : questions(std::move(input.second)),
      answers(streamOf(std::move(output.first))),
      running(git.start({"cat-file", mode}, input.first.get(), output.second.get())) {}

size_t Blobs::Batch::ask(const std::string& id) const {
  ipc::writeAll(questions.get(), id + "\n", "cannot ask git for a file");
  char line[256];
  if (fgets(line, sizeof line, answers.get()) == nullptr || line[0] != '=') {
    throw std::runtime_error("git does not have the object " + id);
  }
  return std::stoull(line + 1);
}

Blobs::Blobs(const Site& site, const Repository& repository)
    : received_(site.received(repository.name)),
      git_(repository.withReceived(site).withPatience({})),
      sizes_(git_, "--batch-check==%(objectsize)"),
      contents_(git_, "--batch==%(objectsize)") {}

std::optional<std::string> Blobs::read(const std::string& id, const std::string& path) {
  if (sizes_.ask(id) > kMaxBlob) return std::nullopt;
  if (!path.empty()) return git_.run({"cat-file", "--filters", "--path=" + path, id});
  // A line's end follows the bytes.
  std::string bytes(contents_.ask(id) + 1, '\0');
  if (fread(bytes.data(), 1, bytes.size(), contents_.answers.get()) != bytes.size()) {
    throw std::runtime_error("git could not read the object " + id);
  }
  bytes.pop_back();
  const std::optional<std::string> content = lfsIdIn(bytes);
  if (!content || !std::filesystem::exists(lfsFile(received_, *content))) return bytes;
  const Path file = lfsFile(received_, *content);
  return std::filesystem::file_size(file) > kMaxBlob ? std::nullopt : std::optional(readText(file));
}

std::map<std::string, std::string> uncommittedIn(const Repository& repository) {
  const Git git = repository.git.in(repository.workTree / repository.subfolder);
  std::map<std::string, std::string> files;
  const std::string others = git.run({"ls-files", "-z", "-o", "--exclude-standard", "--full-name"});
  for (const std::string_view path : split(others, '\0')) {
    if (!path.ends_with('/')) files[repository.inProject(path)] = "";
  }
  // It may also name a file that was only touched.
  const std::string head = treeOf(git, readHead(git).id);
  for (const Difference& it :
       differences(git, {"diff-index", "-z", "--ignore-submodules", head, "--", "."})) {
    files[repository.inProject(it.path)] = it.oldId;
  }
  return files;
}

}  // namespace fsworker::git
