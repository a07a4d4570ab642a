#pragma once

#include "supervisor/launcher/errands.h"

namespace supervisor::launcher {

/// How much of a charter a command may present.
enum class Standing { Looks, Lands, Starts };

/// Answers on `line`, and on each that branches from it, until none may ask any more, and no child
/// of its own is left.
void serve(ipc::Fd line, Standing standing, Words own, NoteKeeper keepNotes);

}  // namespace supervisor::launcher
