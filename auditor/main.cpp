#include <fmt/core.h>

#include "auditor/commands.h"

int main(int argc, char** argv) {
  try {
    return argc == 2 && std::string_view(argv[1]) == "record" ? auditor::record() : 2;
  } catch (const std::exception& error) {
    fmt::print(stderr, "jailbox-auditor: {}\n", error.what());
    return 1;
  }
}
