#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "policy/scan/secrets.h"

namespace {

namespace fs = std::filesystem;

bool isGenerated(const fs::path& path) {
  const fs::path name = path.filename();
  return name == ".git" || name == ".cache" || name == "node_modules" ||
         fs::exists(path / "build.ninja");
}

TEST(OwnTree, HoldsNoSecret) {
  int files = 0;
  for (fs::recursive_directory_iterator entry(SOURCE_ROOT), end; entry != end; ++entry) {
    if (isGenerated(entry->path())) entry.disable_recursion_pending();
    if (!entry->is_regular_file()) continue;
    ++files;
    std::ostringstream bytes;
    bytes << std::ifstream(entry->path()).rdbuf();
    for (const policy::Secret& secret : policy::findSecrets(bytes.view())) {
      ADD_FAILURE() << entry->path().string() << ':' << secret.line << ": " << secret.rule;
    }
  }
  EXPECT_GT(files, 100);
}

}  // namespace
