#pragma once

#include <optional>

#include "supervisor/changes/stage/overview.h"
#include "supervisor/record/stage_folder.h"
#include "supervisor/settings/command_line.h"

namespace supervisor {

inline const Option kStageOption{"stage", "NAME", "The stage (default: the one with changes)"};

/// What --stage names, or else the one stage of this project that can have changes; it need not.
/// Nothing if the project has no stage. Throws, and lists them, if several have changes.
std::optional<StageFolder> findMeantStage(const Arguments& arguments);

/// The same, but it also throws if there is none.
StageFolder meantStage(const Arguments& arguments);

/// The same, after telling the launcher that changes may land in its project.
StageFolder meantStageToApply(const Arguments& arguments);

/// Throws unless `owner`, such as "the stage x", has changed something in each of these places.
void requireChangesIn(const std::vector<policy::RelativePath>& places, const Overview& overview,
                      std::string_view owner);

}  // namespace supervisor
