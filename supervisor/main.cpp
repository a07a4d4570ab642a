#include <cstdio>

#include "supervisor/commands/entry.h"
#include "supervisor/launcher/begin.h"
#include "supervisor/record/note_keeper.h"

int main(int argc, char** argv) try {
  using namespace supervisor;
  const std::span<char*> arguments(argv, argc);
  launcher::Beginning beginning = launcher::begin(arguments, keepNotes);
  return runCommandLine(beginning.planning, beginning, arguments.subspan(argc > 0 ? 1 : 0));
} catch (const std::exception& error) {
  std::fprintf(stderr, "jailbox: error: %s\n", error.what());
  return EXIT_FAILURE;
}
