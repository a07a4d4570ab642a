#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <vector>

#include "ipc/fd.h"

namespace supervisor::launcher {

/// A row of values, and some descriptors. Cap'n Proto would run with the user's full rights here,
/// and is larger than the whole launcher. A value is a number, a string, a vector, or a struct
/// whose fields a function fieldsOf() lists.
class Message {
 public:
  template <typename... Values>
  static Message of(Values... values) {
    Message message;
    (message.put(values), ...);
    return message;
  }

  /// Nothing once the other end is closed.
  static std::optional<Message> receive(int socket);
  void send(int socket) const;

  /// Each take() throws if the message has no more.
  template <typename Value>
  Value take() {
    Value value{};
    fill(value);
    return value;
  }

  /// The descriptor must stay open until the message is sent, unless the message is given it.
  Message& attach(int descriptor);
  Message& attach(ipc::Fd descriptor);
  ipc::Fd takeDescriptor();
  bool hasDescriptor() const { return !held_.empty(); }

 private:
  template <typename Value>
  void put(Value& value) {
    if constexpr (std::is_scalar_v<Value>) {
      putNumber(static_cast<int64_t>(value));
    } else if constexpr (std::is_same_v<Value, std::string>) {
      putNumber(std::ssize(value));
      bytes_ += value;
    } else if constexpr (requires { value.begin(); }) {
      putNumber(std::ssize(value));
      for (auto& item : value) put(item);
    } else {
      std::apply([this](auto&... fields) { (this->put(fields), ...); }, fieldsOf(value));
    }
  }

  template <typename Value>
  void fill(Value& value) {
    if constexpr (std::is_scalar_v<Value>) {
      value = static_cast<Value>(takeNumber());
    } else if constexpr (std::is_same_v<Value, std::string>) {
      value = takeBytes(takeNumber());
    } else if constexpr (requires { value.begin(); }) {
      for (int64_t left = takeNumber(); left > 0; --left) fill(value.emplace_back());
    } else {
      std::apply([this](auto&... fields) { (this->fill(fields), ...); }, fieldsOf(value));
    }
  }

  void putNumber(int64_t number);
  int64_t takeNumber();
  std::string_view takeBytes(size_t count);
  bool read(int socket, char* place, size_t size);

  std::string bytes_;
  size_t taken_ = 0;
  std::vector<int> attached_;
  std::deque<ipc::Fd> held_;
};

}  // namespace supervisor::launcher
