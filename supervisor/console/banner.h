#pragma once

// What the buyer is told when a session starts and when it ends.

#include "ipc/worker.capnp.h"
#include "supervisor/console/console.h"
#include "supervisor/project.h"
#include "supervisor/settings/settings.h"
#include "supervisor/store/session_folder.h"

namespace supervisor {

void showBanner(Console& console, const Settings& settings, const Project& project,
                const std::vector<std::string>& walls);

void showSurvey(Console& console, ipc::FromWorker::Survey::Reader survey);

void showEnd(Console& console, SessionFolder& folder, std::string_view reason,
             const policy::Counts& counts);

}  // namespace supervisor
