#pragma once

// Converts between standard strings and the Data fields of our schemas.

#include <capnp/blob.h>
#include <capnp/list.h>

#include <string>
#include <string_view>
#include <vector>

namespace ipc {

/// Valid while the message is.
inline std::string_view view(capnp::Data::Reader field) {
  return {reinterpret_cast<const char*>(field.begin()), field.size()};
}

inline std::string copy(capnp::Data::Reader field) {
  return std::string(view(field));
}

inline std::vector<std::string> copy(capnp::List<capnp::Data>::Reader field) {
  std::vector<std::string> strings;
  for (const auto item : field) strings.push_back(copy(item));
  return strings;
}

inline capnp::Data::Reader bytes(std::string_view text) {
  return {reinterpret_cast<const capnp::byte*>(text.data()), text.size()};
}

/// A container's size, as `init...()` wants it.
inline unsigned count(const auto& items) {
  return static_cast<unsigned>(items.size());
}

/// Use as `fill(builder.initNames(count(names)), names)`.
inline void fill(capnp::List<capnp::Data>::Builder field, const std::vector<std::string>& items) {
  for (unsigned i = 0; i < field.size(); ++i) field.set(i, bytes(items[i]));
}

}  // namespace ipc
