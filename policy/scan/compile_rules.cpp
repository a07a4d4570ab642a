// Runs during the build: compiles the rules' cues, and writes the result as a C++ source file.

#include <hs.h>

#include <fstream>
#include <iostream>
#include <memory>
#include <stdexcept>
#include <vector>

#include "policy/scan/rules.h"

namespace {

// The target is spelled out, so that the result does not depend on the machine that builds it.
std::string compileCues() {
  std::vector<const char*> cues;
  std::vector<unsigned> ids;
  for (const auto& rule : policy::secret::kRules) {
    ids.push_back(static_cast<unsigned>(cues.size()));
    cues.push_back(rule.cue);
  }
  const std::vector<unsigned> flags(cues.size(), HS_FLAG_SOM_LEFTMOST);
  const hs_platform_info_t anyProcessor{.tune = HS_TUNE_FAMILY_GENERIC};
  hs_database_t* database = nullptr;
  hs_compile_error_t* error = nullptr;
  if (hs_compile_multi(cues.data(), flags.data(), ids.data(), static_cast<unsigned>(cues.size()),
                       HS_MODE_BLOCK, &anyProcessor, &database, &error) != HS_SUCCESS) {
    throw std::runtime_error("rule " + std::to_string(error->expression) + ": " + error->message);
  }
  const std::unique_ptr<hs_database_t, decltype(&hs_free_database)> owner(database,
                                                                          hs_free_database);
  char* bytes = nullptr;
  size_t size = 0;
  if (hs_serialize_database(database, &bytes, &size) != HS_SUCCESS) throw std::bad_alloc();
  const std::unique_ptr<char, decltype(&free)> serialized(bytes, free);
  return {bytes, size};
}

void writeSource(const char* path, const std::string& database) {
  std::ofstream out(path);
  out.exceptions(std::ios::failbit | std::ios::badbit);
  out << "#include \"policy/scan/cues.h\"\n"
      << "constinit const std::string_view policy::secret::kCompiledCues{\"" << std::oct;
  for (const char byte : database) out << '\\' << (byte & 0xff);
  out << "\", " << std::dec << database.size() << "};\n";
  out.close();
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw std::runtime_error("name the file to write");
  writeSource(argv[1], compileCues());
  return 0;
} catch (const std::exception& error) {
  std::cerr << "compile-rules: " << error.what() << '\n';
  return 1;
}
