#include "tests/unit/fsworker/harness.h"

namespace fsworker {
namespace {

using Containment = WorkerTest;

TEST_F(Containment, LinksInsideAreFollowed) {
  put("docs/AGENTS.md", "hello");
  link("CLAUDE.md", "docs/AGENTS.md");
  link("src/up", "../docs");
  link("absolute", at("docs/AGENTS.md"));
  link("src/aliased", scratch_ / "alias/src/../CLAUDE.md");
  for (const char* path : {"CLAUDE.md", "src/up/AGENTS.md", "absolute", "src/aliased"}) {
    const Reply reply = read(path);
    EXPECT_EQ(reply.text(), "hello");
    EXPECT_EQ(ipc::view(reply.result().getPath()), "docs/AGENTS.md");
  }
  EXPECT_EQ(write("src/up/new", "x").reason(), kServed);
  EXPECT_EQ(get("docs/new"), "x");
}

TEST_F(Containment, LinksOutsideAreRefusedWithoutNamingTheirTarget) {
  put("f", "x");
  link("out", "../proj-old");
  link("abs", scratch_ / "proj-old");
  link("climb", at("../proj-old"));
  link("dead", "../proj-old/nothing");
  const Strings before = snapshot();
  for (const std::string folder : {"out", "abs", "climb", "dead"}) {
    for (const Reply& reply : {read(folder + "/secret.txt"), write(folder + "/new", "x"),
                               list(folder), info(folder), walk(folder), move("f", folder + "/f"),
                               remove(folder + "/secret.txt"), search("outside", {folder})}) {
      EXPECT_EQ(reply.reason(), Reason::Outside);
      EXPECT_THAT(reply.error(), Not(HasSubstr("proj-old")));
    }
    EXPECT_THAT(write(folder, "x").error(), AllOf(HasSubstr("link"), Not(HasSubstr("proj-old"))));
  }
  EXPECT_EQ(read("../proj-old/secret.txt").reason(), Reason::Outside);
  EXPECT_EQ(read((scratch_ / "proj-old/secret.txt").string()).reason(), Reason::Outside);
  EXPECT_THAT(search("outside").lines(), IsEmpty());
  EXPECT_EQ(snapshot(), before);
}

TEST_F(Containment, AHiddenFileReadsAsMissingOnEveryRoute) {
  put(".env", "KEY=1");
  put(".ssh/sub/x", "");
  put("plain", "x");
  link("src/cfg", "../.env");
  link("detour", ".ssh/sub/../../plain");
  for (const std::string path : {".env", "src/cfg", "detour"}) {
    for (const Reply& reply :
         {read(path), info(path), search("KEY", {path}), preview(path, {{"K", "k"}})}) {
      EXPECT_EQ(reply.reason(), Reason::Hidden);
      EXPECT_EQ(reply.error(), path + " does not exist");
    }
  }
  EXPECT_THAT(write("src/cfg", "x").error(), Not(HasSubstr(".env")));
  EXPECT_THAT(search("KEY|.", {.isRegex = true, .glob = ".env", .includeIgnored = true}).lines(),
              IsEmpty());
  rules_.allow = {".env"};
  EXPECT_EQ(read("src/cfg").text(), "KEY=1");
}

TEST_F(Containment, ScopeHoldsForBothEndsOfALink) {
  put("build/x", "built");
  put("src/y", "source");
  link("src/x", "../build/x");
  link("src/gone", "../build/gone");
  link("y", "src/y");
  EXPECT_EQ(read("src/x").text(), "built");
  rules_.scope = {"src"};
  EXPECT_EQ(read("src/y").text(), "source");
  for (const char* path : {"src/x", "src/gone", "y"}) {
    EXPECT_EQ(read(path).reason(), Reason::OutOfScope) << path;
    EXPECT_THAT(read(path).error(), Not(HasSubstr("build")));
  }
  EXPECT_THAT(list().entries(), ElementsAre("src/"));
}

TEST_F(Containment, OutOfScopeFilesLookAlikeWhetherOrNotTheyExist) {
  put("there.txt", "");
  rules_.scope = {"**/*.cpp"};
  EXPECT_EQ(write("new/a.cpp", "").reason(), kServed);
  for (const char* path : {"there.txt", "gone.txt"}) {
    for (const Reply& reply :
         {read(path), info(path), write(path, ""), remove(path), move("new/a.cpp", path)}) {
      EXPECT_EQ(reply.reason(), Reason::OutOfScope) << path;
    }
  }
}

TEST_F(Containment, NothingLandsOnAProtectedName) {
  put(".git/config", "");
  put("f", "x");
  link("repo", ".git");
  rules_.allow = {".git"};
  const Strings before = snapshot();
  for (const char* path : {".git/hooks/pre-commit", "sub/.git/config", ".GIT/config", ".j41/x",
                           "repo/hooks/x", "a/.env"}) {
    for (const Reply& reply : {write(path, "x"), move("f", path), makeFolder(path)}) {
      EXPECT_EQ(reply.reason(), Reason::Hidden) << path;
    }
  }
  EXPECT_EQ(snapshot(), before);
  EXPECT_EQ(write(".github/config", "x").reason(), kServed);
}

TEST_F(Containment, AFolderMoveCannotCarryAnythingIntoOrOutOfView) {
  put("holder/deep/.env", "");
  put(".docker/config.json", "");
  put("plain/config.json", "");
  put("sub/keep", "");
  const Strings before = snapshot();
  EXPECT_EQ(move("holder", "other").reason(), Reason::Hidden);
  EXPECT_THAT(move("holder", "other").error(), Not(HasSubstr(".env")));
  EXPECT_EQ(move(".docker", "shown").reason(), Reason::Hidden);
  EXPECT_EQ(move("plain", "sub/.docker").reason(), Reason::Hidden);
  rules_.scope = {"plain", "sub/**/*.cpp"};
  EXPECT_EQ(move("plain", "sub/plain").reason(), Reason::OutOfScope);
  EXPECT_EQ(snapshot(), before);
  rules_.scope = {"plain", "sub"};
  EXPECT_EQ(move("plain", "sub/plain").reason(), kServed);
}

TEST_F(Containment, ACommitChecksThePolicyItself) {
  const Strings before = snapshot();
  const auto aimedAt = [&](std::string_view path, std::string_view temp = "temp") {
    return commit(prepareWrite("f", "x"),
                  [&](ipc::Change::Builder change) {
                    change.setPath(ipc::bytes(path));
                    change.setTempName(ipc::bytes(temp));
                  })
        .reason();
  };
  EXPECT_EQ(aimedAt(".env"), Reason::Hidden);
  EXPECT_EQ(aimedAt("../proj-old/x"), Reason::Outside);
  EXPECT_EQ(aimedAt("unannounced/f"), Reason::Stale);
  EXPECT_EQ(aimedAt("f", "../temp"), Reason::BadRequest);
  EXPECT_EQ(aimedAt("f", ""), Reason::BadRequest);
  Reply prepared = prepareWrite("f", "x");
  rules_.writable = false;
  EXPECT_EQ(commit(std::move(prepared)).reason(), Reason::ReadOnly);
  EXPECT_EQ(makeFolder("d").reason(), Reason::ReadOnly);
  EXPECT_EQ(snapshot(), before);
  rules_.writable = true;
  EXPECT_EQ(aimedAt("g"), kServed);
}

}  // namespace
}  // namespace fsworker
