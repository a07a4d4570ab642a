#pragma once

// session.json: what a supervisor leaves for the verifier and for later commands.

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ipc/xdg.h"

namespace ipc {

constexpr std::string_view kRecordFile = "session.json";
constexpr std::string_view kLogFile = "audit.log";
constexpr std::string_view kAttestationFile = "attestation.json";
/// With its newline. An attestation grows by 47 bytes with each resume.
constexpr size_t kMaxAttestationSize = size_t{1} << 20;

struct SessionRecord {
  struct Counts {
    uint64_t reads = 0;
    uint64_t writes = 0;
    uint64_t blocked = 0;
    uint64_t writtenBytes = 0;
  };

  bool ended() const { return state == "completed" || state == "aborted"; }

  std::string id;
  std::string project;
  std::string transport;
  std::string state;
  int64_t startedMs = 0;
  /// In base64, oldest first.
  std::vector<std::string> publicKeys;
  /// The checkpoint: this many entries were on disk, and the last of them had this hash.
  uint64_t count = 0;
  std::string headHash;
  /// Only for the log of an `undo`: the session whose changes it took back.
  std::string undoes;
  /// The stage on which it served tools, if its changes did not go to the project.
  std::string servedStage;
  /// In base64: the first key that the relay showed, if it showed any.
  std::string relayKey;
  /// Only for an apply: the name of the stage, and the session that used it last.
  std::string stage;
  std::string applies;
  /// Only for a run: its command, without the arguments.
  std::string program;
  /// As of the checkpoint. Version 0.1.0 kept them only in the log.
  std::optional<Counts> counts;
};

std::string encodeRecord(const SessionRecord& record);

/// Throws if the text is damaged or of a later format.
SessionRecord decodeRecord(std::string_view text);

struct StoredSession {
  std::filesystem::path folder;
  SessionRecord record;
  /// Its supervisor still runs, and so holds a lock on the folder.
  bool live = false;
};

/// Where sessions may be stored. New ones go into the first.
std::vector<std::filesystem::path> sessionRoots();

/// Newest first. Folders without a readable record are passed over.
std::vector<StoredSession> listSessions();

/// Those of the innermost project that holds the current folder.
std::vector<StoredSession> aroundHere(std::vector<StoredSession> sessions);

/// Empty if there is no such session. Throws if its record is damaged.
std::optional<StoredSession> findSession(std::string_view id);

/// The session that a command means: `id` if not empty, else that of the project around the
/// current folder (a live one, else the newest), else the only live one. Otherwise it throws, and
/// lists the candidates. The log of an `undo` is chosen only by its id. If any of the project's
/// sessions is `preferred`, the others are passed over.
StoredSession chooseSession(std::string_view id, bool (*preferred)(const StoredSession&) = nullptr);

}  // namespace ipc
