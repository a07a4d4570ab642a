#pragma once

// A frame is a 32-bit little-endian size, then that many bytes of one flat Cap'n Proto message.

#include <capnp/message.h>
#include <capnp/serialize.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>

namespace ipc {

/// One of our own processes broke the protocol. Unlike a refusal, this ends the session.
class ProtocolError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The limit for messages that hold no file content.
constexpr size_t kSmallFrame = size_t{1} << 20;

/// The limit for messages that hold files: the old bytes, the new ones and their diff.
constexpr size_t largeFrame(uint64_t maxFileSize) {
  return 6 * maxFileSize + 32 * kSmallFrame;
}

/// A received message whose pointers are all in bounds. Reading it fails, with a kj::Exception,
/// only where a field is of another type than the schema says.
class Frame {
 public:
  Frame(std::unique_ptr<capnp::word[]> words, size_t wordCount);

  /// Valid while this frame, or one that it was moved to, lives.
  template <typename Schema>
  typename Schema::Reader as() const {
    return reader_->getRoot<Schema>();
  }

  size_t size() const { return size_; }

 private:
  std::unique_ptr<capnp::word[]> words_;
  std::unique_ptr<capnp::FlatArrayMessageReader> reader_;
  size_t size_;
};

/// Collects frames from a stream. Read into space(), then tell advance() how much arrived.
class FrameReader {
 public:
  explicit FrameReader(size_t maxSize) : maxSize_(maxSize) {}

  std::span<char> space();
  std::optional<Frame> advance(size_t count);
  bool betweenFrames() const { return !body_ && filled_ == 0; }
  void setMaxSize(size_t maxSize) { maxSize_ = maxSize; }

 private:
  size_t maxSize_;
  uint32_t header_ = 0;
  std::unique_ptr<capnp::word[]> body_;
  size_t filled_ = 0;
};

std::string encodeFrame(capnp::MessageBuilder& message);

/// Zeroed memory, borrowed from a pool. A message that fits in it needs no pointers between
/// segments, which take several times as long to follow.
class FirstSegment {
 public:
  FirstSegment();
  FirstSegment(const FirstSegment&) = delete;
  ~FirstSegment();

  kj::ArrayPtr<capnp::word> words() const;

 private:
  capnp::word* words_;
};

/// A message being written: `Draft<ToWorker> request; request->setSurvey(); send(request)`.
template <typename Schema>
class Draft {
 public:
  Draft() : root_(message_.initRoot<Schema>()) {}
  explicit Draft(typename Schema::Reader original)
      : root_((message_.setRoot(original), message_.getRoot<Schema>())) {}

  typename Schema::Builder* operator->() { return &root_; }
  typename Schema::Builder operator*() { return root_; }
  std::string encode() { return encodeFrame(message_); }

 private:
  FirstSegment segment_;
  // It zeroes what it used of the segment.
  capnp::MallocMessageBuilder message_{segment_.words()};
  typename Schema::Builder root_;
};

}  // namespace ipc
