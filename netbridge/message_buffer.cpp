#include "netbridge/message_buffer.h"

#include <fmt/core.h>

#include "netbridge/json_text.h"
#include "policy/units.h"

namespace netbridge {
namespace {

// nlohmann recurses when it copies or prints a value, and spends up to 100 bytes on a tiny one.
constexpr size_t kMaxDepth = 64;
constexpr size_t kMaxValues = 100'000;

constexpr size_t kRoomBesideFile = 1 << 20;

}  // namespace

const Json& member(const Json& object, std::string_view name) {
  static const Json kAbsent;
  const auto found = object.find(name);
  return found == object.end() ? kAbsent : *found;
}

Json takeMember(Json& object, std::string_view name) {
  const auto found = object.find(name);
  return found == object.end() ? Json() : std::move(*found);
}

std::string_view textMember(const Json& object, std::string_view name) {
  const Json& value = member(object, name);
  if (!value.is_string()) return {};
  return value.get_ref<const std::string&>();
}

size_t MessageBuffer::maxSize() const {
  return kWidestEscape * maxFileSize_ + kRoomBesideFile;
}

void MessageBuffer::append(std::string_view piece) {
  size_ += piece.size();
  outline_.feed(piece);
  text_ += piece.substr(0, maxSize() - text_.size());
}

Message MessageBuffer::parse(size_t skip) const {
  if (size_ > maxSize()) {
    return faulty(fmt::format("The message is too large ({}); the file size limit is {}",
                              policy::formatSize(size_), policy::formatSize(maxFileSize_)));
  }
  if (outline_.deepest() > kMaxDepth) {
    return faulty(fmt::format("The message is nested more than {} levels deep", kMaxDepth));
  }
  if (outline_.separators() > kMaxValues) {
    return faulty(fmt::format("The message has more than {} values", kMaxValues));
  }
  // nlohmann would take a NUL for the end of the message.
  if (text().find('\0') != std::string_view::npos) return faulty("The message holds a NUL byte");
  try {
    return {Json::parse(text().substr(skip))};
  } catch (const Json::parse_error& error) {
    return faulty(fmt::format(
        "The message is not valid JSON at byte {} (strings must be UTF-8, with no lone surrogate)",
        error.byte));
  } catch (const Json::out_of_range&) {
    return faulty("The message holds a number that is too large");
  }
}

Message MessageBuffer::faulty(std::string fault) const {
  Json outline = Json::parse(outline_.text(), nullptr, false);
  return {outline.is_discarded() ? Json() : std::move(outline), std::move(fault)};
}

void MessageBuffer::clear() {
  std::string().swap(text_);
  size_ = 0;
  outline_ = {};
}

}  // namespace netbridge
