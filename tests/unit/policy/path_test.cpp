#include <gmock/gmock.h>

#include <filesystem>

#include "policy/refusal.h"
#include "policy/relative_path.h"
#include "tests/unit/support/dice.h"

namespace policy {
namespace {

// The path, or the reason for its refusal in angle brackets.
std::string parsed(std::string_view text, const HostPaths& host = {}) {
  try {
    return std::string(RelativePath::parse(text, host).text());
  } catch (const Refused& refused) {
    return "<" + std::string(name(refused.refusal().reason)) + ">";
  }
}

constexpr const char* kOutside = "<outside the project>";
constexpr const char* kBad = "<bad request>";

TEST(RelativePath, OddNamesAreOrdinary) {
  for (const char* path : {"[...slug]/a..b.ts", "..hid", "...", "a b/caf\u00e9", "~", "~/x", "a\\b",
                           "-rf", "%2e%2e/x", "caf\xe9"}) {
    EXPECT_EQ(parsed(path), path);
  }
}

TEST(RelativePath, NeverLeadsOutside) {
  EXPECT_EQ(parsed(""), ".");
  EXPECT_EQ(parsed("./a//b/../c/"), "a/c");
  for (const char* path : {"..", "a/../..", "../proj/a", "/", "/etc/passwd"}) {
    EXPECT_EQ(parsed(path), kOutside) << path;
  }
}

TEST(RelativePath, AbsolutePathsNeedOneOfTheRoots) {
  const HostPaths host{.roots = {"/home/u/proj", "/home/u/link"}, .home = "/home/u"};
  for (const char* path : {"/home/u/proj/a", "/home/u/link/a", "~/proj/a", "//home/./u/proj//a/"}) {
    EXPECT_EQ(parsed(path, host), "a") << path;
  }
  EXPECT_EQ(parsed("/home/u/proj", host), ".");
  EXPECT_EQ(parsed("~backup", host), "~backup");
  for (const char* path : {"/home/u/proj-old/a", "/home/u", "~", "~/proj/../proj-old", "/"}) {
    EXPECT_EQ(parsed(path, host), kOutside) << path;
  }
}

TEST(RelativePath, LengthsAndNulAreRefused) {
  EXPECT_EQ(parsed(std::string(255, 'n')).size(), 255U);
  EXPECT_EQ(parsed(std::string(256, 'n')), kBad);
  std::string longest = "ab";
  while (longest.size() < RelativePath::kMaxLength) longest += "/a";
  EXPECT_EQ(parsed(longest), longest);
  EXPECT_EQ(parsed(longest + "a"), kBad);
  EXPECT_THROW(RelativePath::parse(longest) / "a", Refused);
  EXPECT_EQ(parsed(std::string("a\0b", 3)), kBad);
}

TEST(RelativePath, ChildIsOneOrdinaryName) {
  const RelativePath folder = RelativePath::parse("src");
  EXPECT_EQ((folder / "a").text(), "src/a");
  for (const char* name : {"", ".", "..", "a/b"}) EXPECT_THROW(folder / name, Refused) << name;
}

TEST(RelativePath, ContainsGoesByWholeNames) {
  const RelativePath folder = RelativePath::parse("src");
  EXPECT_TRUE(folder.contains(folder));
  EXPECT_TRUE(folder.contains(folder / "a"));
  EXPECT_TRUE(RelativePath().contains(folder));
  EXPECT_FALSE(folder.contains(RelativePath::parse("src-old/a")));
  EXPECT_FALSE(folder.contains(RelativePath()));
}

TEST(RelativePath, AgreesWithTheStandardLibrary) {
  constexpr const char* kPieces[] = {"a", "b", ".", "..", "..", "...", "", "..a", " "};
  support::Dice dice(2);
  int outside = 0;
  for (int round = 0; round < 5000; ++round) {
    const std::string text = "./" + dice.join(kPieces, 0, 7, "/");
    const std::filesystem::path normal = std::filesystem::path(text).lexically_normal();
    if (*normal.begin() == "..") {
      ASSERT_EQ(parsed(text), kOutside) << text;
      ++outside;
      continue;
    }
    const RelativePath path = RelativePath::parse(text);
    ASSERT_EQ(path.text(), (normal / "").parent_path().native()) << text;
    ASSERT_EQ(RelativePath::parse(path.text()), path);
    ASSERT_EQ(parsed("/r/" + text, {.roots = {"/r"}}), path.text());
    ASSERT_TRUE(path.isRoot() || path.parent() / path.name() == path) << text;
  }
  EXPECT_GT(outside, 500);
  EXPECT_LT(outside, 4500);
}

}  // namespace
}  // namespace policy
