#pragma once

// A clerk is a `jailbox` of its own that does one job for the page, as a command would for the
// terminal: it looks its subject up, starts the helpers that it needs, and confines itself. Only
// then does it read what the page asks. It ends when the page hangs up.

#include <sys/types.h>

#include <string>
#include <string_view>
#include <vector>

#include "ipc/fd.h"

namespace supervisor::web {

class Line;

/// Throws std::invalid_argument if there is no clerk of that name.
pid_t startClerk(std::string_view name, const std::string& subject, const ipc::Fd& line,
                 std::vector<std::string> exposed);

/// A clerk's arguments are this, its name and its subject.
constexpr std::string_view kClerkWord = "--clerk";
int workAsClerk(std::string_view name, const std::string& subject);

/// Tells which sessions and stages there are.
void surveyAll(Line& line, const std::string& nothing);

// The subject of these is a session's ID.
void attendSession(Line& line, const std::string& id);
void followLog(Line& line, const std::string& id);
/// Runs `jailbox WORDS --session ID`, and answers with what it prints.
void runCommand(Line& line, const std::string& id, std::vector<std::string> words);

// The subject of these is a stage's key, as the survey gives it.
void showStage(Line& line, const std::string& key);
void showCommits(Line& line, const std::string& key);
void applyStage(Line& line, const std::string& key);
void discardInStage(Line& line, const std::string& key);

}  // namespace supervisor::web
