#pragma once

// Finds secrets by their shape. The verdict depends on the bytes alone, so no move can change it.

#include <cstdint>
#include <string_view>
#include <vector>

#include "policy/stand_in.h"

namespace policy {

struct Secret {
  /// The rule's name, such as "github-token". Logs hold these, so they never change.
  std::string_view rule;
  /// From 1.
  uint32_t line;
  /// The whole value in the bytes that were scanned, without the quotes, name or URL around it.
  size_t offset;
  size_t size;
};

/// The first `atMost`, in order and without overlaps. Any thread may call it.
std::vector<Secret> findSecrets(std::string_view bytes, size_t atMost = SIZE_MAX);

}  // namespace policy
