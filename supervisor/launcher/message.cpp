#include "supervisor/launcher/message.h"

#include <sys/socket.h>
#include <unistd.h>

#include <cstring>
#include <stdexcept>

namespace supervisor::launcher {
namespace {

constexpr size_t kMaxMessage = size_t{64} << 20;
// As many as the kernel passes at once.
constexpr size_t kMaxDescriptors = 253;

struct alignas(cmsghdr) DescriptorSpace {
  char bytes[CMSG_SPACE(kMaxDescriptors * sizeof(int))] = {};
};

void requireWellFormed(bool holds) {
  if (!holds) throw std::runtime_error("a message of the launcher's is malformed");
}

}  // namespace

void Message::send(int socket) const {
  requireWellFormed(attached_.size() <= kMaxDescriptors);
  const size_t size = bytes_.size();
  const std::string frame = std::string(reinterpret_cast<const char*>(&size), sizeof size) + bytes_;
  for (size_t sent = 0; sent < frame.size();) {
    iovec part{const_cast<char*>(&frame[sent]), frame.size() - sent};
    msghdr message{.msg_iov = &part, .msg_iovlen = 1};
    DescriptorSpace control;
    if (const size_t length = attached_.size() * sizeof(int); sent == 0 && length > 0) {
      message.msg_control = control.bytes;
      message.msg_controllen = CMSG_SPACE(length);
      cmsghdr* header = CMSG_FIRSTHDR(&message);
      *header = {.cmsg_len = CMSG_LEN(length), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
      std::memcpy(CMSG_DATA(header), attached_.data(), length);
    }
    sent += ipc::check(TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_NOSIGNAL)),
                       "cannot reach the launcher");
  }
}

bool Message::read(int socket, char* place, size_t size) {
  for (size_t done = 0; done < size;) {
    iovec part{&place[done], size - done};
    DescriptorSpace control;
    msghdr message{.msg_iov = &part, .msg_iovlen = 1};
    message.msg_control = control.bytes;
    message.msg_controllen = sizeof control;
    const ssize_t count = TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC));
    if (count <= 0) return false;
    done += count;
    const cmsghdr* header = CMSG_FIRSTHDR(&message);
    if (header == nullptr || header->cmsg_type != SCM_RIGHTS) continue;
    std::vector<int> numbers((header->cmsg_len - CMSG_LEN(0)) / sizeof(int));
    std::memcpy(numbers.data(), CMSG_DATA(header), numbers.size() * sizeof(int));
    for (const int number : numbers) held_.emplace_back(number);
  }
  return true;
}

std::optional<Message> Message::receive(int socket) {
  Message message;
  size_t size = 0;
  if (!message.read(socket, reinterpret_cast<char*>(&size), sizeof size) || size > kMaxMessage) {
    return std::nullopt;
  }
  message.bytes_.resize(size);
  if (!message.read(socket, message.bytes_.data(), size)) return std::nullopt;
  return message;
}

Message& Message::attach(int descriptor) {
  attached_.push_back(descriptor);
  return *this;
}

Message& Message::attach(ipc::Fd descriptor) {
  return attach(held_.emplace_back(std::move(descriptor)).get());
}

ipc::Fd Message::takeDescriptor() {
  if (held_.empty()) {
    throw std::runtime_error("a descriptor was lost on its way; `ulimit -n` may be too low");
  }
  ipc::Fd first = std::move(held_.front());
  held_.pop_front();
  return first;
}

void Message::putNumber(int64_t number) {
  bytes_.append(reinterpret_cast<const char*>(&number), sizeof number);
}

int64_t Message::takeNumber() {
  int64_t number = 0;
  std::memcpy(&number, takeBytes(sizeof number).data(), sizeof number);
  return number;
}

std::string_view Message::takeBytes(size_t count) {
  requireWellFormed(count <= bytes_.size() - taken_);
  return std::string_view(bytes_).substr(std::exchange(taken_, taken_ + count), count);
}

}  // namespace supervisor::launcher
