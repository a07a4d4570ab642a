#include <gtest/gtest.h>

#include "fsworker/git/carried.h"
#include "fsworker/git/messages.h"
#include "fsworker/git/restamp.h"
#include "fsworker/git/review.h"
#include "ipc/git_file.h"
#include "policy/confine/bwrap.h"
#include "tests/unit/support/scratch.h"

namespace fsworker::git {
namespace {

Config configIn(const support::Scratch& scratch, std::string_view text) {
  scratch.write("config", text);
  return Config(Git(policy::findOnPath("git", {}).value(), {}), {"--file", scratch / "config"});
}

TEST(CarriedSettings, AUrlLosesItsCredentialsAndNothingElse) {
  const std::pair<const char*, const char*> cases[] = {
      {"https://me:pass@host.example/a.git", "https://host.example/a.git"},
      {"https://token@host.example/a.git", "https://host.example/a.git"},
      {"https://me:p/a@ss@host.example/a.git", "https://host.example/a.git"},
      {"https://host.example/a.git?key=pass", "https://host.example/a.git"},
      {"ssh://git:pass@host.example:22/a.git", "ssh://git@host.example:22/a.git"},
      {"ssh://git@host.example/a.git", "ssh://git@host.example/a.git"},
      {"git@host.example:a.git", "git@host.example:a.git"},
      {"file:///srv/a@b.git", "file:///srv/a@b.git"},
      {"../a.git", "../a.git"},
  };
  for (const auto& [given, wanted] : cases) EXPECT_EQ(withoutCredentials(given), wanted);
}

TEST(CarriedSettings, GitReadsBackWhatIsWritten) {
  const Settings settings = {
      {"branch.a\"b\\c.d.merge", {"refs/heads/a#b"}},
      {"remote.origin.fetch", {"one", "two"}},
      {"user.name", {" Ada \"A\" \\ ; L\n[core]\n\tfsmonitor = x "}},
  };
  const support::Scratch scratch;
  const Config config = configIn(scratch, configText(settings));
  Settings read;
  for (const Config::Setting& it : config.settings()) read[it.key].push_back(it.value);
  EXPECT_EQ(read, settings);
}

TEST(CarriedSettings, OnlyListedOnesGoAlong) {
  const support::Scratch scratch;
  const Config config = configIn(scratch, R"(
    [user]
      name = Old
      name = Ada
      signingKey = ABCD
    [http]
      extraHeader = Authorization: pass
    [core]
      hooksPath = /home/me/hooks
    [remote "https://pass@host.example/a"]
      url = a
  )");
  const std::string text = configText(repositorySettings(config, false));
  EXPECT_NE(text.find("Ada"), text.npos);
  for (const char* word : {"Old", "ABCD", "pass", "hooks"}) EXPECT_EQ(text.find(word), text.npos);
  EXPECT_EQ(userSettings(config, true).at("user.signingkey"), Words{"ABCD"});
}

TEST(Claim, HoldsOnlyIdsAndNamesOfRefs) {
  const auto claim = [](std::string_view name, std::string_view id) {
    ipc::Draft<ipc::GitState> state;
    state->setBranch(ipc::bytes(name));
    state->setHead(ipc::bytes(id));
    return Claim(*state).tips.head;
  };
  const std::string id(40, 'a');
  EXPECT_EQ(claim("refs/heads/x", id), (Head{"refs/heads/x", id}));
  EXPECT_THROW(claim("refs/heads/x", "--all"), std::runtime_error);
  EXPECT_THROW(claim("refs/heads/x", "refs/stash"), std::runtime_error);
  EXPECT_THROW(claim("refs/heads/x\ndelete refs/heads/main", id), std::runtime_error);
  EXPECT_THROW(claim("refs/replace/x", id), std::runtime_error);
}

TEST(Tips, PlainFilesAgreeOnlyIfNoRefDiffers) {
  const support::Scratch scratch;
  const Path folder = scratch / "git";
  const Tips tips{{"refs/heads/a", "1"},
                  {{"refs/heads/a", "1"}, {"refs/remotes/o/HEAD", "ref: x"}, {"refs/tags/b", "2"}}};
  const auto agreeWith = [&](const char* name, const char* text) {
    std::filesystem::remove_all(folder);
    writeText(folder / "HEAD", "ref: refs/heads/a\n");
    writeText(folder / "packed-refs",
              "# pack-refs with: peeled\n0 refs/heads/a\n2 refs/tags/b\n^3\n");
    writeText(folder / "refs/heads/a", "1\n");
    writeText(folder / "refs/remotes/o/HEAD", "ref: x\n");
    writeText(folder / name, text);
    return hasTips(folder, folder, tips, {kStash});
  };
  EXPECT_TRUE(agreeWith("refs/notes/x", "4\n"));
  EXPECT_FALSE(agreeWith("HEAD", "1\n"));
  EXPECT_FALSE(agreeWith("refs/heads/a", "4\n"));
  EXPECT_FALSE(agreeWith("refs/tags/b", "4\n"));
  EXPECT_FALSE(agreeWith("refs/heads/new/one", "1\n"));
  EXPECT_FALSE(agreeWith("refs/stash", "1\n"));
  EXPECT_FALSE(agreeWith("packed-refs", ""));
  EXPECT_FALSE(agreeWith("packed-refs", "2 refs/tags/b\n2 refs/tags/c\n"));
}

TEST(TwinOfMessage, KeepsAPersonsTimeAndNothingElseOfALineWithASecret) {
  const std::string key = std::string("ghp") + "_q7Zr4Lm2vX9wK3bT8nYc5HdJ1sF6gA0eUpRi";
  for (const std::string& person : {key + " <a> 12 +0100", "A <a> 12 +0100 " + key}) {
    const std::string twin = twinOfMessage("author " + person + "\n\nSubject\n", "key");
    EXPECT_EQ(twin.find(key), twin.npos);
    EXPECT_EQ(twin.ends_with("> 12 +0100\n\nSubject\n"), person.starts_with(key)) << twin;
  }
}

TEST(Index, AnIdIsReplacedInItsEntryAndNotInAPathThatSpellsIt) {
  const support::Scratch scratch;
  const Git git = Git(policy::findOnPath("git", {}).value(), {}).in(scratch.path());
  const std::string twin(40, '7'), original(40, '1'), decoy = "a" + std::string(20, 'w') + "..b";
  const auto listing = [&](const std::string& id) {
    return "100644 " + twin + " 0\t" + decoy + "\n100644 " + id + " 0\tb\n";
  };
  git.run({"init", "-q", "--object-format=sha1"});
  git.run({"update-index", "--index-info"}, listing(twin));
  const Path index = scratch / ".git/index";
  replaceIds(index, index, {{"b", {twin, original}}});
  EXPECT_EQ(git.run({"ls-files", "--stage"}), listing(original));
  EXPECT_THROW(replaceIds(index, index, {{"b", {twin, original}}}), std::runtime_error);
}

TEST(Index, APathCannotDropMoreThanTheLastOneHas) {
  const support::Scratch scratch;
  const auto doubtWith = [&](const std::string& dropped) {
    const std::string header("DIRC\0\0\0\4\0\0\0\1", 12);
    scratch.write("index", header + std::string(62, '\0') + dropped + "a" + std::string(21, '\0'));
    doubtReplaced(scratch / "index", scratch.path(), {"", std::string(40, '0')});
  };
  EXPECT_NO_THROW(doubtWith(std::string(1, '\0')));
  EXPECT_THROW(doubtWith("\x81\xff\xff\xff\xff\xff\xff\xff\xff\x7f"), std::runtime_error);
}

TEST(GitFile, OpensWholeOrSaysWhyNot) {
  const support::Scratch scratch;
  const Offer offer{.workTree = "/p",
                    .head = {"refs/heads/\xff", "1"},
                    .refs = {{"refs/tags/a", "2"}},
                    .settings = {{"a.b", {"1", "2"}}},
                    .files = {{"shallow", "3"}},
                    .absent = {"p/.env"},
                    .subfolder = "p/"};
  EXPECT_FALSE(readOffer(scratch / "offer"));
  writeOffer(scratch / "offer", offer);
  EXPECT_EQ(readOffer(scratch / "offer"), offer);

  std::string text = scratch.read("offer");
  scratch.write("offer", text.substr(0, text.size() - 1));
  EXPECT_THROW(readOffer(scratch / "offer"), std::runtime_error);
  scratch.write("offer", text.replace(text.find('1'), 1, "2"));
  EXPECT_THROW(readOffer(scratch / "offer"), std::runtime_error);
}

}  // namespace
}  // namespace fsworker::git
