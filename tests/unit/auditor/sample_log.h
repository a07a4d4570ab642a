#pragma once

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <string>
#include <vector>

#include "auditor/log_writer.h"
#include "auditor/public_key.h"
#include "auditor/verifier.h"
#include "ipc/bytes.h"
#include "ipc/digest.h"
#include "ipc/frame.h"

namespace auditor {

using Lines = std::vector<std::string>;

inline std::string joined(const Lines& lines) {
  std::string text;
  for (const std::string& line : lines) text += line + '\n';
  return text;
}

inline ipc::Fd fileWith(std::string_view bytes) {
  ipc::Fd file(ipc::check(memfd_create("log", MFD_CLOEXEC), "memfd"));
  ipc::writeAll(file.get(), bytes, "memfd");
  lseek(file.get(), 0, SEEK_SET);
  return file;
}

inline std::string contentOf(const ipc::Fd& file) {
  lseek(file.get(), 0, SEEK_SET);
  return ipc::readAll(file.get(), SIZE_MAX, "memfd");
}

/// Starts the real program, with these as its descriptors 0, 1 and 2.
inline pid_t startAuditor(std::vector<std::string> arguments, const std::array<int, 3>& streams) {
  arguments.insert(arguments.begin(), AUDITOR_PROGRAM);
  std::vector<char*> argv(arguments.size() + 1);
  for (size_t i = 0; i < arguments.size(); ++i) argv[i] = arguments[i].data();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int fd = 0; fd < 3; ++fd) posix_spawn_file_actions_adddup2(&actions, streams[fd], fd);
  pid_t child = 0;
  errno = posix_spawn(&child, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (errno != 0) ipc::throwErrno(AUDITOR_PROGRAM);
  return child;
}

/// As a shell reports it.
inline int exitStatus(pid_t child) {
  int status = 0;
  waitpid(child, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

/// A log from the real writer: the start, one read for each path, and the end.
struct SampleLog {
  explicit SampleLog(const std::string& session = "s1", const Lines& paths = {"a", "b", "c"}) {
    const ipc::Fd file = fileWith("");
    fcntl(file.get(), F_SETFL, O_APPEND);
    LogWriter writer(ipc::Fd(dup(file.get())), key);
    ipc::Draft<ipc::LogEntry> entry;
    entry->initStart().setSession(ipc::bytes(session));
    writer.append(*entry);
    for (const std::string& path : paths) {
      entry->initCall().setPath(ipc::bytes(path));
      writer.append(*entry);
    }
    entry->initEnd().setOutcome(ipc::bytes("completed"));
    writer.append(*entry);
    text = contentOf(file);
    for (size_t at = 0; at < text.size(); at += lines.back().size() + 1) {
      lines.push_back(text.substr(at, text.find('\n', at) - at));
    }
  }

  std::string base64Key() const { return encodeKey(key.publicKey()); }
  Checkpoint checkpoint(size_t count) const { return {count, ipc::contentHash(lines[count - 1])}; }

  SigningKey key;
  std::string text;
  Lines lines;
};

}  // namespace auditor
