#include "fsworker/git/parcels.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "fsworker/git/refs.h"
#include "ipc/git_file.h"

namespace fsworker::git {
namespace {

constexpr const char* kCannotReadTransit = "cannot read the transit file";

Parcel parcelOf(std::string_view line) {
  const std::vector<std::string_view> words = split(line, ' ');
  if (words.size() != 3 || (line[0] != Parcel::Lfs && line[0] != Parcel::Blob) || !isId(words[1])) {
    throw std::runtime_error("the transit file is damaged");
  }
  return {Parcel::Kind{line[0]}, std::string(words[1]),
          strtoull(std::string(words[2]).c_str(), nullptr, 10)};
}

}  // namespace

void Parcel::announce() const {
  writeToTransit(fmt::format("{} {} {}\n", static_cast<char>(kind), id, size));
}

void writeToTransit(std::string_view bytes) {
  ipc::writeAll(ipc::kGitTransit, bytes, "cannot write the transit file");
}

bool forEachParcel(const std::function<void(const Parcel&, FILE*)>& take) {
  const off_t size = ipc::check(lseek(ipc::kGitTransit, 0, SEEK_END), kCannotReadTransit);
  off_t next = ipc::check(lseek(ipc::kGitTransit, 0, SEEK_SET), kCannotReadTransit);
  Stream transit = streamOf(ipc::Fd(fcntl(ipc::kGitTransit, F_DUPFD_CLOEXEC, 0)));
  for (char line[128]; fgets(line, sizeof line, transit.get()) != nullptr;) {
    if (std::string_view(line).starts_with("PACK")) break;
    take(parcelOf(line), transit.get());
    next = ftello(transit.get());
  }
  // Closing it may move the offset, which the two descriptors share.
  transit.reset();
  return ipc::check(lseek(ipc::kGitTransit, next, SEEK_SET), kCannotReadTransit) < size;
}

}  // namespace fsworker::git
