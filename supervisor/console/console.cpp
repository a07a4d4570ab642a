#include "supervisor/console/console.h"

#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <climits>
#include <ctime>
#include <utility>

#include "ipc/bytes.h"
#include "policy/hidden_names.h"
#include "policy/text.h"

namespace supervisor {
namespace {

using namespace std::chrono_literals;

constexpr size_t kMaxWaiting = size_t{1} << 20;
constexpr size_t kMaxTyped = 4096;

}  // namespace

Console::Console(ipc::Loop& loop, int output) : loop_(loop), output_(output), writeTimer_(loop) {}

void Console::line(std::string_view text) {
  if (waiting_.size() > kMaxWaiting) {
    ++dropped_;
    return;
  }
  if (dropped_ > 0) {
    waiting_ +=
        fmt::format("({} lines were not shown; the log is whole)\n", std::exchange(dropped_, 0));
  }
  waiting_.append(policy::escapeForTerminal(text)).push_back('\n');
  writeSoon();
}

void Console::show(ipc::FromSession::Reader message) {
  if (message.isReply() && !message.getReply().getDone()) {
    return line(ipc::view(message.getReply().getMessage()));
  }
  if (!message.isLine()) return;
  const std::string_view text = ipc::view(message.getLine().getText());
  const time_t when = message.getLine().getTimeMs() / 1000;
  if (when == 0) return line(text);
  tm local{};
  localtime_r(&when, &local);
  line(fmt::format("{:02}:{:02}:{:02}  {}", local.tm_hour, local.tm_min, local.tm_sec, text));
}

void Console::obey(std::string_view command) {
  ipc::Draft<ipc::ToSession> request;
  if (command == "pause") request->setPause();
  if (command == "resume") request->setResume();
  if (command == "accept") request->setAccept();
  if (command == "abort") request->setAbort();
  request->isUnset() ? line("the commands are accept, abort, pause and resume") : send_(request);
}

// Waking the reader for each line would cost a quick call a good part of its time.
void Console::writeSoon() {
  if (waiting_.empty() || writeTimer_.running()) return;
  writeTimer_.start(10ms, [this] {
    write(0ms);
    writeSoon();
  });
}

void Console::flush() {
  write(1s);
}

// The descriptor is shared with the shell, so it must stay blocking. This much never blocks.
void Console::write(std::chrono::milliseconds patience) {
  pollfd writable{.fd = output_, .events = POLLOUT};
  size_t done = 0;
  while (done < waiting_.size() && poll(&writable, 1, static_cast<int>(patience.count())) > 0) {
    const size_t size = std::min<size_t>(waiting_.size() - done, PIPE_BUF);
    const ssize_t count = ::write(output_, waiting_.data() + done, size);
    if (count < 0 && errno == EAGAIN) break;
    done = count < 0 ? waiting_.size() : done + count;
  }
  waiting_.erase(0, done);
}

void Console::listen(Send send, ipc::Callback onInputEnded) {
  send_ = std::move(send);
  onInputEnded_ = std::move(onInputEnded);
  attended_ = true;
  input_.emplace(loop_, STDIN_FILENO).onceReadable([this] { readInput(); });
}

void Console::readInput() {
  char chunk[256];
  const ssize_t count = read(STDIN_FILENO, chunk, sizeof chunk);
  // The end of input ends nothing else.
  if (count == 0 || (count < 0 && errno != EAGAIN)) {
    attended_ = false;
    return onInputEnded_();
  }
  input_->onceReadable([this] { readInput(); });
  for (const char c : std::string_view(chunk, std::max<ssize_t>(count, 0))) {
    if (c != '\n') {
      if (typed_.size() < kMaxTyped) typed_ += c;
      continue;
    }
    const std::string command = policy::foldCase(policy::trim(std::exchange(typed_, "")));
    if (!command.empty()) obey(command);
  }
}

}  // namespace supervisor
