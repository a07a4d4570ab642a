#include "supervisor/buyer/review/desk.h"
#include "supervisor/buyer/review/meant_stage.h"
#include "supervisor/commands/commands.h"

namespace supervisor {
namespace {

int run(const Arguments& arguments) {
  const bool dryRun = arguments.has("dry-run");
  Desk desk(meantStageToApply(arguments), dryRun ? Desk::Power::Look : Desk::Power::Land,
            arguments.operands);
  return dryRun ? desk.rehearseApply() : desk.apply(!arguments.has("yes"));
}

}  // namespace

Command applyCommand() {
  return {"apply",
          "[PATH...]",
          "Bring a stage's changes into the project",
          {
              {"dry-run", "", "Show what would land, and change nothing"},
              {"yes", "", "Do not ask first; what is flagged still waits, unless you name it"},
              kStageOption,
          },
          run};
}

}  // namespace supervisor
