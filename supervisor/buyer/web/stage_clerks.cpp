// The clerks that review a stage. The page names a difference by its mark, which covers all that
// was shown of it, and each landing looks at the stage afresh. So what has changed since is no
// longer found, and cannot land.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "supervisor/buyer/review/desk.h"
#include "supervisor/buyer/web/clerks.h"
#include "supervisor/buyer/web/line.h"
#include "supervisor/buyer/web/questions.h"
#include "supervisor/buyer/web/stage_key.h"
#include "supervisor/changes/stage/commit_texts.h"
#include "supervisor/changes/stage/sparing.h"
#include "supervisor/helpers/launcher.h"
#include "supervisor/record/paths.h"

namespace supervisor::web {
namespace {

using Clock = std::chrono::steady_clock;

// A glance sees neither a commit nor an edit of the buyer's.
constexpr std::chrono::seconds kLookAtLeastEvery{3};

StageFolder stageKeyed(const std::string& key) {
  for (const StageFolder& stage : StageFolder::all()) {
    if (keyOf(stage) == key) return stage;
  }
  throw std::runtime_error("there is no such stage; it may have been discarded");
}

std::string digestOf(const std::vector<std::string>& parts) {
  std::string all;
  for (const std::string& part : parts) all += fmt::format("{}:{}", part.size(), part);
  return ipc::sha256Hex(all);
}

std::string markOf(const Difference& it) {
  std::vector<std::string> parts = it.flags;
  for (const NodeState* side : {&it.before, &it.after}) {
    parts.push_back(fmt::format("{} {} {}", static_cast<int>(side->type), side->mode, side->hash));
  }
  parts.insert(parts.end(),
               {std::string(it.from.text()), std::string(it.path.text()), it.conflict});
  return digestOf(parts);
}

std::string markOfGit(const Overview& overview) {
  std::vector<std::string> parts = overview.notes;
  for (const Overview::Commit& commit : overview.commits) {
    parts.push_back(fmt::format("{} {}", commit.id, fmt::join(commit.flags, "\n")));
  }
  return digestOf(parts);
}

Json describeSide(const NodeState& state, uint64_t size) {
  constexpr std::string_view kTypes[] = {"absent", "file", "folder", "link"};
  return {{"type", std::span(kTypes)[static_cast<size_t>(state.type)]}, {"size", size}};
}

Json describeAsides(const std::vector<Overview::Aside>& asides) {
  Json json = Json::array();
  for (const auto& [path, why] : asides) json.push_back({{"path", path}, {"why", why}});
  return json;
}

// Each as [first, end) of the old lines and of the new, and whether it is a conflict.
Json editsInLines(const Text& text) {
  struct Counter {
    std::string_view text;
    size_t at = 0;
    size_t lines = 0;

    size_t upTo(size_t offset) {
      if (offset == at) return lines;
      lines += std::ranges::count(text.substr(at, offset - at - 1), '\n') + 1;
      at = offset;
      return lines;
    }
  };
  Counter old{text.before};
  Counter now{text.after};
  Json json = Json::array();
  for (size_t i = 0; i < text.edits.size(); ++i) {
    const auto [before, after] = text.edits[i];
    json.push_back({old.upTo(before.start), old.upTo(before.end), now.upTo(after.start),
                    now.upTo(after.end), static_cast<bool>(text.conflicts[i])});
  }
  return json;
}

void answerWith(Line& line, const Text& text) {
  line.answer({{"oldSize", text.before.size()}, {"edits", editsInLines(text)}},
              text.before + text.after);
}

Json describeCommitted(CommitTexts::Changes changes) {
  Json files = Json::array();
  for (const auto it : changes) {
    files.push_back({{"path", ipc::view(it.getPath())},
                     {"oldMode", it.getOldMode()},
                     {"newMode", it.getNewMode()}});
  }
  return {{"files", std::move(files)}};
}

/// The last look at a stage, in the page's terms.
class Showing {
 public:
  Showing(OpenStage& stage, const Overview& overview) : stage_(stage), overview_(overview) {
    std::vector<std::string> marks = {markOfGit(overview)};
    for (const size_t index : overview.listed()) {
      indexes_.emplace(marks.emplace_back(markOf(overview.differences[index])), index);
    }
    mark_ = digestOf(marks);
  }

  Json tally() const {
    Json json = {{"mark", mark_},
                 {"count", overview_.count()},
                 {"files", indexes_.size()},
                 {"commits", overview_.commits.size()}};
    const auto sum = [&](const char* name, auto amount) {
      uint64_t total = 0;
      for (const auto& entry : indexes_) total += amount(overview_.differences[entry.second]);
      json[name] = total;
    };
    sum("added", [](const Difference& it) { return it.added; });
    sum("removed", [](const Difference& it) { return it.removed; });
    sum("flagged", [](const Difference& it) { return it.flags.empty() ? 0U : 1U; });
    sum("conflicts", [](const Difference& it) { return it.conflict.empty() ? 0U : 1U; });
    return json;
  }

  Json listing() const {
    Json files = Json::array();
    for (const size_t index : overview_.listed()) files.push_back(describe(index));
    Json commits = Json::array();
    for (const Overview::Commit& it : overview_.commits) {
      commits.push_back(
          {{"id", it.id}, {"subject", it.subject}, {"flags", it.flags}, {"passing", it.passing}});
    }
    return {{"mark", mark_},
            {"files", std::move(files)},
            {"commits", std::move(commits)},
            {"otherRefs", overview_.otherRefs},
            {"gitMark", markOfGit(overview_)},
            {"notes", overview_.notes},
            {"ignored", describeAsides(overview_.ignored)},
            {"strays", describeAsides(overview_.strays)}};
  }

  void answerWithText(Line& line, const std::string& mark) {
    const auto found = indexes_.find(mark);
    const auto text = found == indexes_.end() ? std::nullopt : stage_.read(found->second);
    text ? answerWith(line, *text) : line.answer({{"changed", true}});
  }

  void noteShown(const Json& question) { stage_.noteShown(markedIn(question, indexes_)); }

  /// The files to discard: those that go whole, and those of which the rest has been spared.
  std::vector<size_t> chooseToDiscard(const Json& question) {
    std::vector<size_t> indexes = markedIn(question, indexes_);
    for (const auto& [index, goes, modeGoes] : partsIn(question, indexes_)) {
      if (spareTheRest(stage_, index, goes, modeGoes)) indexes.push_back(index);
    }
    return indexes;
  }

  Choices choose(const Json& question) {
    Choices choices = chooseByTicks(overview_, ticksIn(question, indexes_),
                                    [this](size_t index) { return stage_.read(index); });
    choices.withFlaggedCommits = bringsCommits(question);
    choices.fromPage = true;
    return choices;
  }

  bool bringsCommits(const Json& question) const {
    return question.value("gitMark", "") == markOfGit(overview_);
  }

  /// A tick that is neither landed nor left has changed since.
  Json report(Applied applied, const Json& question) const {
    if (question.contains("gitMark") && !bringsCommits(question)) {
      applied.warnings.emplace_back("the commits have changed since you saw them, and wait");
    }
    Json left = Json::object();
    for (const auto& [index, why] : applied.left) left[markOf(overview_.differences[index])] = why;
    return {{"landed", marksOf(applied.landed)},
            {"left", std::move(left)},
            {"sentences", applied.sentences},
            {"warnings", applied.warnings}};
  }

  Json marksOf(const std::vector<size_t>& indexes) const {
    Json marks = Json::array();
    for (const size_t index : indexes) marks.push_back(markOf(overview_.differences[index]));
    return marks;
  }

  const std::string& mark() const { return mark_; }

 private:
  Json describe(size_t index) const {
    const Difference& it = overview_.differences[index];
    return {{"id", ipc::sha256Hex(it.path.text())},
            {"mark", markOf(it)},
            {"path", it.path.text()},
            {"from", it.isRename() ? it.from.text() : ""},
            {"status", it.status()},
            {"before", describeSide(it.before, it.oldSize)},
            {"after", describeSide(it.after, it.newSize)},
            {"isText", it.isText},
            {"added", it.added},
            {"removed", it.removed},
            {"remarks", remarksOn(it)},
            {"divisible", it.isDivisible()},
            {"changesMode", it.changesMode()},
            {"flags", it.flags},
            {"conflict", it.conflict},
            {"barred", it.barred},
            {"unseen", it.unseen}};
  }

  OpenStage& stage_;
  const Overview& overview_;
  Marks indexes_;
  std::string mark_;
};

/// A clerk's helpers hold the stage as it was at their start. If that has been discarded or has had
/// another run since, the clerk hangs up, and the page calls a new one.
class Tenure {
 public:
  explicit Tenure(const StageFolder& stage) : stage_(stage), first_(now()) {}

  void check() const {
    if (now() != first_) throw Line::HungUp();
  }

 private:
  std::pair<ino_t, std::string> now() const {
    const std::optional<struct stat> status = statusOf(stage_.path());
    return status ? std::pair(status->st_ino, stage_.lastRun()) : std::pair<ino_t, std::string>();
  }

  const StageFolder& stage_;
  const std::pair<ino_t, std::string> first_;
};

/// Tallies a stage, and looks at it anew only when there is cause to.
class Tallier {
 public:
  explicit Tallier(OpenStage& stage) : stage_(stage) {}

  Json operator()() {
    // The glance comes before the look, so that no write falls between them unnoticed.
    const std::optional<uint64_t> glance = tally_.is_null() ? glance_ : stage_.glance();
    if (tally_.is_null() || glance != glance_ || Clock::now() > lookBy_) {
      tally_ = Showing(stage_, stage_.look({.countsIgnored = false})).tally();
      lookBy_ = Clock::now() + kLookAtLeastEvery;
    }
    glance_ = glance;
    return tally_;
  }

 private:
  OpenStage& stage_;
  Json tally_;
  std::optional<uint64_t> glance_;
  Clock::time_point lookBy_;
};

// As `discard PATH` does, this takes all below a path, so all of that must be ticked.
std::vector<policy::RelativePath> placesToDiscard(const Overview& overview,
                                                  const std::vector<size_t>& ticked) {
  std::vector<policy::RelativePath> places;
  places.reserve(ticked.size());
  for (const size_t index : ticked) places.push_back(overview.differences[index].path);
  const std::set<size_t> meant(ticked.begin(), ticked.end());
  for (const size_t index : overview.listed(places)) {
    if (meant.contains(index)) continue;
    throw std::runtime_error(fmt::format("{} would be discarded too; tick it, or apply it first",
                                         overview.differences[index].path.text()));
  }
  requireRoomToRestore(overview, places);
  return places;
}

}  // namespace

void showStage(Line& line, const std::string& key) {
  Desk desk(stageKeyed(key), Desk::Power::Look);
  OpenStage& stage = desk.stage();
  const Tenure tenure(stage.folder());
  if (line.question().at("ask") == "next") {
    for (Tallier tally(stage);; line.awaitQuestion()) {
      line.answerChange([&] {
        tenure.check();
        return tally();
      });
    }
  }
  for (std::optional<Showing> showing;;) {
    const Json question = line.question();
    const std::string ask = question.at("ask");
    if (ask == "look") tenure.check();
    if (ask == "look" || !showing) showing.emplace(stage, desk.look());
    if (ask == "look") {
      line.answer(showing->listing());
    } else if (ask == "read") {
      showing->answerWithText(line, question.at("mark"));
    } else if (ask == "shown") {
      showing->noteShown(question);
      line.answer(Json::object());
    } else if (ask == "rehearse") {
      const bool withCommits = showing->bringsCommits(question);
      line.answer(
          showing->report(rehearse(stage, showing->choose(question), withCommits), question));
    } else {
      throw std::runtime_error("a stage takes no such question");
    }
  }
}

void showCommits(Line& line, const std::string& key) {
  Desk desk(stageKeyed(key), Desk::Power::Look);
  const Tenure tenure(desk.stage().folder());
  for (CommitTexts texts(desk.stage());;) {
    const Json question = line.question();
    const std::string commit = question.at("commit");
    tenure.check();
    try {
      question.contains("file") ? answerWith(line, texts.read(commit, question.at("file")))
                                : line.answer(describeCommitted(texts.changesOf(commit)));
    } catch (const ReviewerClient::Failure& failure) {
      line.answer({{"withheld", failure.what()}});
    }
  }
}

void applyStage(Line& line, const std::string& key) {
  const StageFolder stage = stageKeyed(key);
  presentCharter({.landing = {stage.project()}});
  Desk desk(stage, Desk::Power::Land);
  const Json question = line.question();
  Showing showing(desk.stage(), desk.look());
  auto [applied, session] =
      desk.carryOut(showing.choose(question), showing.bringsCommits(question));
  Json report = showing.report(std::move(applied), question);
  report["session"] = session;
  line.answer(std::move(report));
}

void discardInStage(Line& line, const std::string& key) {
  Desk desk(stageKeyed(key), Desk::Power::Discard);
  const Json question = line.question();
  // Or the look would be old by the time that another command has finished.
  desk.turn().take();
  const Overview& overview = desk.look();
  Showing showing(desk.stage(), overview);
  const bool isWhole = question.contains("stageMark");
  // A stage that is in use keeps its commits, and the buyer has been told which it is.
  if (isWhole && (question.at("stageMark") != showing.mark() ||
                  question.at("live") != desk.stage().folder().isLive())) {
    throw std::runtime_error("the stage has changed since you saw it, so nothing was discarded");
  }
  const std::vector<size_t> ticked =
      isWhole ? overview.listed() : showing.chooseToDiscard(question);
  const Json marks = showing.marksOf(ticked);
  const std::vector<std::string> said = desk.removeAt(isWhole ? std::vector<policy::RelativePath>(1)
                                                              : placesToDiscard(overview, ticked));
  line.answer({{"discarded", marks}, {"sentences", said}});
}

}  // namespace supervisor::web
