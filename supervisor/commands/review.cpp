#include "supervisor/buyer/review/desk.h"
#include "supervisor/buyer/review/meant_stage.h"
#include "supervisor/commands/commands.h"

namespace supervisor {
namespace {

int run(const Arguments& arguments) {
  return Desk(meantStageToApply(arguments), Desk::Power::LandOrDiscard).review();
}

}  // namespace

Command reviewCommand() {
  return {"review",
          "",
          "Go through a stage's changes, and apply those that you accept",
          {kStageOption},
          run};
}

}  // namespace supervisor
