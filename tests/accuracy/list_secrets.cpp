// Scans the files that stdin names, one a line, and prints each finding as path, line and rule.
// With --values it prints the start of the value too, for whoever judges the findings.

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <string>

#include "policy/scan/secrets.h"
#include "policy/text.h"

int main(int argc, char** argv) try {
  const bool showValues = argc == 2 && std::string_view(argv[1]) == "--values";
  std::string bytes;
  for (std::string path; std::getline(std::cin, path);) {
    bytes.resize(std::filesystem::file_size(path));
    std::ifstream file(path, std::ios::binary);
    if (!file.read(bytes.data(), std::ssize(bytes)))
      throw std::runtime_error("cannot read " + path);
    for (const auto& [rule, line, offset, size] : policy::findSecrets(bytes)) {
      std::cout << path << '\t' << line << '\t' << rule;
      if (showValues) {
        std::cout << '\t' << policy::escapeForTerminal(bytes.substr(offset, std::min(size, 60UL)));
      }
      std::cout << '\n';
    }
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << "list_secrets: " << error.what() << '\n';
  return 1;
}
