// Stands in for any helper, with no confinement of its own, and acts out a script. Nothing else of
// a test's gets into a sandbox, so the script is at the end of this program's file, after a NUL.
// Each line is a verb and its object in hex:
//
//   hear         waits for a message
//   tell         prints the text in the message that it has heard last
//   peek         waits for any byte
//   say BYTES    sends them, be they a message or not
//   echo BYTES   answers each further message so
//   flood BYTES  sends them again and again, and reads nothing
//   knock GLOB   prints how many of the matching sockets let it in
//   front BYTES  starts that program, the real helper, behind itself
//   until KIND   passes on all between the two, until that one sends this kind, which is dropped
//   stall        neither reads nor speaks, until the other end closes
//   leave        exits
#include <boost/algorithm/hex.hpp>
#include <capnp/any.h>
#include <fmt/core.h>
#include <glob.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <span>
#include <sstream>

#include "ipc/bytes.h"
#include "ipc/channel.h"

namespace {

std::istringstream ownScript() {
  std::ostringstream file;
  file << std::ifstream("/proc/self/exe").rdbuf();
  return std::istringstream(std::string(file.view().substr(file.view().rfind('\0') + 1)));
}

bool letsIn(const char* path) {
  const ipc::Fd client(ipc::check(socket(AF_UNIX, SOCK_STREAM, 0), "socket"));
  sockaddr_un address{.sun_family = AF_UNIX};
  fmt::format_to_n(address.sun_path, sizeof address.sun_path - 1, "{}", path);
  return connect(client.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

void knock(const std::string& pattern) {
  glob_t found{};
  glob(pattern.c_str(), GLOB_BRACE, nullptr, &found);
  fmt::print(stderr, "let in by {}\n",
             std::ranges::count_if(std::span(found.gl_pathv, found.gl_pathc), letsIn));
  globfree(&found);
}

void tell(const ipc::Frame& frame) {
  const auto text = frame.as<capnp::AnyStruct>().getPointerSection()[0].getAs<capnp::Data>();
  fmt::print(stderr, "{} ", ipc::view(text));
}

ipc::Fd startBehind(std::string_view program, char** words) {
  auto [ours, theirs] = ipc::makeSocketPair();
  const ipc::Fd file = ipc::makeMemoryFile(program);
  if (ipc::check(fork(), "fork") != 0) return std::move(ours);
  dup2(theirs.get(), STDIN_FILENO);
  fexecve(file.get(), words, environ);
  _exit(127);
}

// A message's kind is the first two bytes of its data.
void passOnUntil(std::string_view kind, ipc::Channel& supervisor, ipc::Channel& helper) {
  for (pollfd ends[] = {{helper.fd(), POLLIN}, {supervisor.fd(), POLLIN}};;) {
    ipc::check(poll(ends, std::size(ends), -1), "poll");
    const bool isHelpers = ends[0].revents != 0;
    ipc::Fd attached;
    const auto frame = (isHelpers ? helper : supervisor).receive(&attached);
    if (!frame) {
      // A fetcher works on after its channel has closed.
      shutdown(helper.fd(), SHUT_RDWR);
      wait(nullptr);
      _exit(0);
    }
    const auto root = frame->as<capnp::AnyStruct>();
    if (isHelpers && ipc::view(root.getDataSection()).starts_with(kind)) return;
    capnp::MallocMessageBuilder copy;
    copy.setRoot(root);
    (isHelpers ? supervisor : helper).sendEncoded(ipc::encodeFrame(copy), attached.get());
  }
}

void perform(std::istringstream script, char** words) {
  ipc::Channel supervisor = ipc::Channel::inherit(ipc::largeFrame(0));
  std::optional<ipc::Channel> helper;
  std::optional<ipc::Frame> heard;
  ipc::Fd attached;
  for (std::string line; std::getline(script, line);) {
    const std::string verb = line.substr(0, line.find(' '));
    const std::string object = boost::algorithm::unhex(line.substr(verb.size() + 1));
    if (verb == "leave" || (verb == "hear" && !(heard = supervisor.receive(&attached)))) return;
    if (verb == "tell") tell(heard.value());
    if (char byte = 0; verb == "peek") recv(supervisor.fd(), &byte, 1, MSG_PEEK);
    if (verb == "say") supervisor.sendEncoded(object);
    if (verb == "knock") knock(object);
    if (verb == "front") helper.emplace(startBehind(object, words), ipc::largeFrame(0));
    if (verb == "until") passOnUntil(object, supervisor, helper.value());
    if (pollfd end{supervisor.fd(), POLLRDHUP}; verb == "stall" && poll(&end, 1, -1) > 0) return;
    while (verb == "echo" && supervisor.receive()) supervisor.sendEncoded(object);
    while (verb == "flood") supervisor.sendEncoded(object);
  }
  while (supervisor.receive()) {
  }
}

}  // namespace

int main(int, char** argv) try {
  perform(ownScript(), argv);
  return 0;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
