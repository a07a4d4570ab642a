#pragma once

// What the agent's commits need and a pack cannot carry goes before the pack in the transit file.
// A parcel is the line "KIND ID SIZE", and that many bytes.

#include "fsworker/git/pieces.h"

namespace fsworker::git {

struct Parcel {
  enum Kind : char { Lfs = 'l', Blob = 'b' };

  /// On the stage's side. The bytes must follow.
  void announce() const;

  Kind kind;
  std::string id;
  uint64_t size;
};

void writeToTransit(std::string_view bytes);

/// `take` must read the bytes. Returns whether a pack follows, and leaves the file at its start.
bool forEachParcel(const std::function<void(const Parcel&, FILE*)>& take);

}  // namespace fsworker::git
