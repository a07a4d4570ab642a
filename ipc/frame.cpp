#include "ipc/frame.h"

#include <capnp/any.h>
#include <endian.h>
#include <fmt/core.h>
#include <kj/io.h>

#include <cstring>
#include <limits>
#include <mutex>
#include <vector>

namespace ipc {
namespace {

constexpr int kMaxNesting = 16;
constexpr size_t kSegmentWords = 16 << 10;

// One pool for all threads: a pool for each would be lost when its thread ends.
constinit std::mutex sparesMutex;

std::vector<capnp::word*>& spareSegments() {
  // Never freed, so that it outlives every message.
  static auto* spare = new std::vector<capnp::word*>;
  return *spare;
}

// A string cannot be given a size without being filled, which takes half as long as the copy.
struct Appender final : kj::OutputStream {
  void write(const void* bytes, size_t size) override {
    text.append(static_cast<const char*>(bytes), size);
  }

  std::string text;
};

void visit(capnp::AnyPointer::Reader pointer);

void visit(capnp::AnyStruct::Reader object) {
  for (const auto pointer : object.getPointerSection()) visit(pointer);
}

// Not totalSize(), which lets a list of any number of empty elements pass for one word.
void visit(capnp::AnyPointer::Reader pointer) {
  const capnp::PointerType type = pointer.getPointerType();
  if (type == capnp::PointerType::NULL_) return;
  if (type == capnp::PointerType::STRUCT) return visit(pointer.getAs<capnp::AnyStruct>());
  const auto list = pointer.getAs<capnp::AnyList>();
  if (list.getElementSize() < capnp::ElementSize::POINTER) return;
  for (const auto item : list.as<capnp::List<capnp::AnyStruct>>()) visit(item);
}

// A visit within the reader's limit proves that the pointers are in bounds, and that they do not
// make a small message read as a large one. A pointer between segments is read twice.
void validate(kj::ArrayPtr<const capnp::word> words) {
  try {
    capnp::FlatArrayMessageReader reader(words, {2 * words.size(), kMaxNesting});
    visit(reader.getRoot<capnp::AnyStruct>());
    if (reader.getEnd() != words.end()) throw ProtocolError("a message has trailing bytes");
  } catch (const kj::Exception&) {
    throw ProtocolError("a message is malformed");
  }
}

}  // namespace

Frame::Frame(std::unique_ptr<capnp::word[]> words, size_t wordCount)
    : words_(std::move(words)), size_(wordCount * sizeof(capnp::word)) {
  const kj::ArrayPtr<const capnp::word> message(words_.get(), wordCount);
  validate(message);
  reader_ = std::make_unique<capnp::FlatArrayMessageReader>(
      message, capnp::ReaderOptions{std::numeric_limits<int64_t>::max(), kMaxNesting});
}

std::span<char> FrameReader::space() {
  if (!body_) return {reinterpret_cast<char*>(&header_) + filled_, sizeof header_ - filled_};
  return {reinterpret_cast<char*>(body_.get()) + filled_, le32toh(header_) - filled_};
}

std::optional<Frame> FrameReader::advance(size_t count) {
  filled_ += count;
  if (!space().empty()) return std::nullopt;
  filled_ = 0;
  const size_t size = le32toh(header_);
  const size_t wordCount = size / sizeof(capnp::word);
  if (body_) return Frame(std::move(body_), wordCount);
  if (size == 0 || size % sizeof(capnp::word) != 0 || size > maxSize_) {
    throw ProtocolError(fmt::format("a message has the impossible size {}", size));
  }
  body_ = std::make_unique_for_overwrite<capnp::word[]>(wordCount);
  return std::nullopt;
}

FirstSegment::FirstSegment() {
  const std::lock_guard lock(sparesMutex);
  if (spareSegments().empty()) {
    // Unlike new, calloc leaves the pages untouched until a message needs them.
    words_ = static_cast<capnp::word*>(calloc(kSegmentWords, sizeof(capnp::word)));
    if (words_ == nullptr) throw std::bad_alloc();
  } else {
    words_ = spareSegments().back();
    spareSegments().pop_back();
  }
}

FirstSegment::~FirstSegment() {
  const std::lock_guard lock(sparesMutex);
  spareSegments().push_back(words_);
}

kj::ArrayPtr<capnp::word> FirstSegment::words() const {
  return {words_, kSegmentWords};
}

std::string encodeFrame(capnp::MessageBuilder& message) {
  const size_t size = capnp::computeSerializedSizeInWords(message) * sizeof(capnp::word);
  const uint32_t header = htole32(static_cast<uint32_t>(size));
  Appender frame;
  frame.text.reserve(sizeof header + size);
  frame.write(&header, sizeof header);
  capnp::writeMessage(frame, message);
  return std::move(frame.text);
}

}  // namespace ipc
