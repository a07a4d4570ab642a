#pragma once

#include "policy/confine/planner_profile.h"

namespace supervisor {

/// The process behind ProjectNotes; see launcher::NoteKeeper. At its end, it takes away a new
/// folder that is unused.
void keepNotes(const policy::Planning& planning, int folder, const std::string& made);

}  // namespace supervisor
