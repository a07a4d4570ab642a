#pragma once

#include <span>

#include "supervisor/launcher/errands.h"

namespace supervisor::launcher {

/// A folder that `doctor` may write in. The launcher removes it at its end.
struct TrialPlace {
  std::filesystem::path parent;
  /// Empty, with the errno in `error`, if it could not be made.
  std::string path;
  int error = 0;
};

/// What a command begins with.
struct Beginning {
  policy::Planning planning;
  /// Unset for a command that starts nothing.
  ipc::Fd line;
  pid_t launcher = 0;
  /// For `doctor`: one among the temporary files, and one where the sessions are to be kept.
  std::vector<TrialPlace> trials;
};

/// The first act of every command. It splits off the launcher, which alone keeps the user's full
/// rights, and confines this process. Of the arguments, it reads only the command's name.
Beginning begin(std::span<char*> arguments, NoteKeeper keepNotes);

}  // namespace supervisor::launcher
