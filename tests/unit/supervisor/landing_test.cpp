#include "supervisor/changes/landing.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <map>

#include "supervisor/changes/settle.h"
#include "supervisor/record/files.h"
#include "tests/unit/support/scratch.h"

namespace supervisor {
namespace {

using policy::Reason;
using testing::ElementsAre;
using testing::HasSubstr;
using Strings = std::vector<std::string>;

/// Stands for the committer and the log, and notes each step. The journal is real.
class Landings : public testing::Test, public Committer, public ChangeLog {
 protected:
  void inspect(ipc::Change::Reader, int,
               const std::function<void(ipc::FromCommitter::Inspection::Reader)>& take) override {
    ipc::Draft<ipc::FromCommitter::Inspection> inspection;
    inspection->initAttributes().initSharing().setGroup(7);
    take(*inspection);
  }

  std::vector<Outcome> commit(std::span<const ipc::Change::Reader> changes, int,
                              const ipc::Callback& secure) override {
    secure();
    std::vector<Outcome> outcomes;
    std::string step = "commit";
    for (const auto change : changes) {
      const std::string path = ipc::copy(change.getPath());
      step += " " + path;
      outcomes.push_back(refusals.contains(path) ? Outcome{.refusal = {{refusals[path], "no"}}}
                                                 : Outcome{true});
      EXPECT_THAT(journaled(), testing::Contains(path));
    }
    steps.push_back(step);
    return outcomes;
  }

  Outcome settle(ipc::Change::Reader change, int) override {
    steps.push_back("settle " + ipc::copy(change.getPath()));
    return {.landed = foundLanded};
  }

  void logIntents(std::span<const Intent> intents) override {
    for (const Intent& it : intents) steps.push_back("intent " + it.call.path);
  }

  void sync(const ipc::Callback& meanwhile) override {
    meanwhile();
    steps.emplace_back("sync");
  }

  void logOutcomes(std::span<const Summary* const> calls) override {
    for (const Summary* call : calls) {
      steps.push_back((call->blockReason.empty() ? "done " : "refused ") + call->path);
    }
  }

  void add(std::string_view path, ipc::NodeType after = ipc::NodeType::FILE) {
    ipc::Draft<ipc::Change> change;
    change->setPath(ipc::bytes(path));
    change->initAfter().setType(after);
    landing.add(Proposal::of(*change, "test"), [this](const Fate& fate) {
      EXPECT_THAT(steps,
                  testing::Contains((fate.refusal ? "refused " : "done ") + fate.summary.path));
      fates.push_back(fate.refusal ? fate.refusal->message : "landed");
    });
  }

  /// The path of each intent, and "+" or "-" for each outcome.
  Strings journaled() const {
    Strings entries;
    for (JournalReader reader(folder.get()); const auto frame = reader.next();) {
      const auto entry = frame->as<ipc::JournalEntry>();
      entries.push_back(entry.isIntent()     ? ipc::copy(entry.getIntent().getPath())
                        : entry.getApplied() ? "+"
                                             : "-");
    }
    return entries;
  }

  support::Scratch scratch;
  ipc::Fd folder = openIn(AT_FDCWD, scratch.path().native(), O_RDONLY);
  std::optional<Journal> journal{folder.get()};
  Landing landing{{*this, *this, *journal}};
  std::map<std::string, Reason> refusals;
  bool foundLanded = false;
  Strings steps;
  Strings fates;
};

TEST_F(Landings, ABatchIsSyncedOnceAndBeforeAnythingChanges) {
  refusals = {{"b", Reason::Stale}};
  for (const char* path : {"a", "b", "a2"}) add(path);
  EXPECT_THAT(steps, ElementsAre());
  landing.flush();
  EXPECT_THAT(steps, ElementsAre("intent a", "intent b", "intent a2", "sync", "commit a b a2",
                                 "done a", "refused b", "done a2"));
  EXPECT_THAT(fates, ElementsAre("landed", "no", "landed"));
  EXPECT_THAT(journaled(), ElementsAre("a", "b", "a2", "+", "-", "+"));
  EXPECT_TRUE(JournalLock::take(folder.get()));
}

TEST_F(Landings, AChangeWaitsForOneAtAboveOrBelowItsPath) {
  for (const char* path : {"d", "d/f", "d.txt", "d", "d"}) add(path);
  landing.flush();
  std::erase_if(steps, [](const std::string& it) { return !it.starts_with("commit"); });
  EXPECT_THAT(steps, ElementsAre("commit d", "commit d/f d.txt", "commit d", "commit d"));
}

TEST_F(Landings, WhatBuildsOnARefusedChangeIsNotTried) {
  refusals = {{"d", Reason::NoPermission}};
  for (const char* path : {"d", "d/f", "e"}) add(path);
  landing.flush();
  EXPECT_THAT(fates, ElementsAre("no", HasSubstr("builds on"), "landed"));
  EXPECT_THAT(journaled(), ElementsAre("d", "-", "e", "+"));
}

TEST_F(Landings, ALongBatchGoesInRounds) {
  for (int i = 0; i < 200; ++i) add(std::to_string(i));
  landing.flush();
  EXPECT_EQ(fates, Strings(200, "landed"));
  EXPECT_EQ(std::ranges::count(steps, "sync"), 4);
}

TEST_F(Landings, AnIoErrorIsARefusalOnlyIfNothingLanded) {
  refusals = {{"a", Reason::IoError}, {"c", Reason::IoError}};
  add("a");
  landing.flush();
  EXPECT_THAT(steps, ElementsAre("intent a", "sync", "commit a", "settle a", "refused a"));

  foundLanded = true;
  for (const char* path : {"b", "c", "d"}) add(path);
  EXPECT_THAT([&] { landing.flush(); },
              testing::ThrowsMessage<std::runtime_error>(HasSubstr("c was cut short")));
  EXPECT_THAT(fates, ElementsAre("no", "landed", "landed"));
  EXPECT_THAT(journaled(), ElementsAre("a", "-", "b", "c", "d", "+"));

  journal.reset();
  steps.clear();
  settleOpenIntents(JournalLock::take(folder.get()).value(), folder.get(), *this);
  EXPECT_THAT(steps, ElementsAre("settle c", "settle d"));
  EXPECT_THAT(journaled(), ElementsAre("a", "-", "b", "c", "d", "+", "+", "+"));
}

TEST_F(Landings, NothingIsCommittedWithoutUndoData) {
  add("a");
  landing.flush();
  steps.clear();
  const auto lock = JournalLock::take(folder.get());
  add("b");
  landing.flush();
  EXPECT_THAT(steps, ElementsAre("refused b"));
  EXPECT_THAT(fates.back(), HasSubstr("is undoing earlier changes"));
}

TEST_F(Landings, ADeletionKeepsWhatUndoWillNeed) {
  add("a", ipc::NodeType::ABSENT);
  landing.flush();
  const ipc::Frame entry = JournalReader(folder.get()).next().value();
  const ipc::Change::Reader change = entry.as<ipc::JournalEntry>().getIntent();
  EXPECT_EQ(change.getBefore().getAttributes().getSharing().getGroup(), 7);
  EXPECT_THAT(ipc::copy(change.getTempName()), testing::StartsWith(".jailbox-"));
}

}  // namespace
}  // namespace supervisor
