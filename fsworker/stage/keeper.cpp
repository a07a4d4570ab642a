#include "fsworker/stage/keeper.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>

#include "fsworker/paths/files.h"
#include "fsworker/stage/followed.h"
#include "fsworker/stage/glance.h"
#include "fsworker/stage/refresh.h"
#include "fsworker/stage/replaced.h"
#include "fsworker/stage/saves.h"
#include "ipc/bytes.h"
#include "policy/confine/profiles.h"

namespace fsworker {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Reply = ipc::Draft<ipc::FromStager>;

constexpr unsigned kThreads = 2;
// A run that is shorter than this never waits for a sync.
constexpr std::chrono::milliseconds kBetweenChores = 200ms;

constexpr int kHostProject = 3;
constexpr int kHostStage = 4;

class Keeper {
 public:
  Keeper(const policy::Confined&, ipc::Channel& supervisor, const ipc::ThreadTeam& team,
         const ipc::Fd& project, Layers layers, ipc::ToStager::Refresh::Reader request)
      : supervisor_(supervisor),
        team_(team),
        project_(project),
        layers_(std::move(layers)),
        rules_(StageRules::of(request.getRules())),
        sieve_(rules_, {.roots = ipc::copy(request.getHostRoots())}) {}

  void start(bool isFirst, const std::optional<Bulk>& bulk, Reply& reply) {
    Stage stage(layers_, manifest_);
    ipc::check(faccessat(project_.get(), ".", R_OK | X_OK, 0), "cannot read it");
    for (const RelativePath& it : stage.unsynced().setAside()) setAside_.emplace_back(it.text());
    noteSetAside(revisitReplaced(stage, false));
    forgetFollowed(stage);
    if (!bulk && hasBulk()) throw std::runtime_error("its links need Landlock, which is off");
    const Start start{isFirst, bulk ? &*bulk : nullptr, std::bind_front(&Keeper::ask, this),
                      std::bind_front(&Keeper::tell, this)};
    const Survey::Terms terms{project_, manifest_, sieve_, team_, manifest_.rules() != rules_};
    // Rules that no start has: if this one is cut short, the next doubts what it has let in.
    if (terms.doubtsAll) manifest_.saveRules({rules_.exclude, rules_.allow, "", rules_.standInKey});
    Survey::Findings plan = planRefresh(layers_, terms, {RelativePath()}, &start);
    const std::vector<std::string> nested = plan.nested;
    const Refreshed refreshed = refresh(stage, terms, std::move(plan), &start);
    noteSetAside(refreshed.setAside);
    manifest_.saveRules(rules_);
    manifest_.compact();

    auto result = reply->initRefreshed();
    result.setHasBulk(hasBulk());
    ipc::fill(result.initNested(ipc::count(nested)), nested);
    ipc::fill(result.initSetAside(ipc::count(setAside_)), setAside_);
    setAside_.clear();
    stage.unsynced().forgetSetAside();
    ipc::fill(result.initBehind(ipc::count(refreshed.behind)), refreshed.behind);
    const std::vector<Manifest::Item> leftOut =
        manifest_.allThat([](const Record& it) { return it.kind == Record::LeftOut; });
    const std::vector<Manifest::Item> replaced =
        manifest_.allThat([](const Record& it) { return it.wasSeen() && !it.reason.empty(); });
    list(leftOut, result.initLeftOut(ipc::count(leftOut)));
    list(replaced, result.initReplaced(ipc::count(replaced)));
  }

  void serve() {
    layers_.expectAgent();
    for (ipc::Fd attached; const auto frame = awaitRequest(attached); attached = {}) {
      const auto request = frame->as<ipc::ToStager>();
      if (request.isMounted() && attached) {
        layers_.writeThrough(std::move(attached));
      } else if (request.isWatch()) {
        saves_.emplace(std::move(attached), policy::kWorkspace);
      } else if (request.isFollow() && saves_) {
        answer([this](Reply& reply) { follow(reply); });
      } else if (request.isLeave()) {
        return leave(request.getLeave());
      } else {
        throw ipc::ProtocolError("a request came out of turn");
      }
    }
    attempt([this](Stage& stage) { revisitReplaced(stage, false); });
  }

  void answer(const std::function<void(Reply&)>& work) {
    Reply reply;
    try {
      work(reply);
    } catch (const std::runtime_error& error) {
      if (saves_) saves_->missSome();
      reply->setFailed(ipc::bytes(error.what()));
    }
    supervisor_.send(reply);
  }

 private:
  void noteSetAside(const std::vector<std::string>& paths) {
    setAside_.insert(setAside_.end(), paths.begin(), paths.end());
  }

  void attempt(const std::function<void(Stage&)>& work) try {
    Stage stage(layers_, manifest_);
    work(stage);
  } catch (const std::runtime_error&) {
    // What is left to do is on the disk, where the next attempt or the next start finds it.
  }

  std::optional<ipc::Frame> awaitRequest(ipc::Fd& attached) {
    while (!Unsynced::isEmpty(layers_) || hasReplaced(layers_)) {
      if (!nextChores_) nextChores_ = Clock::now() + kBetweenChores;
      const auto left = std::chrono::ceil<std::chrono::milliseconds>(*nextChores_ - Clock::now());
      pollfd request{.fd = supervisor_.fd(), .events = POLLIN};
      if (left > 0ms && poll(&request, 1, static_cast<int>(left.count())) > 0) break;
      attempt([this](Stage& stage) {
        noteSetAside(revisitReplaced(stage, true));
        stage.unsynced().flush();
      });
      nextChores_.reset();
    }
    return supervisor_.receive(&attached);
  }

  void leave(bool wasWritable) {
    std::string mark;
    attempt([&](Stage& stage) {
      noteSetAside(revisitReplaced(stage, false));
      forgetFollowed(stage);
      if (!wasWritable) return;
      const ipc::Fd gitFolder(open("/stage/git", O_PATH | O_CLOEXEC));
      mark = markIfUnchanged(stage, project_, gitFolder, team_);
      // Where the agent has changed nothing, nothing is lost if the files are taken out.
      if (mark.empty()) stage.unsynced().flush();
    });
    Reply reply;
    reply->initLeft().setGitMark(ipc::bytes(mark));
    ipc::fill(reply->getLeft().initSetAside(ipc::count(setAside_)), setAside_);
    supervisor_.send(reply);
  }

  void follow(Reply& reply) {
    const Stage stage(layers_, manifest_);
    const Survey::Terms terms{project_, manifest_, sieve_,
                              team_,    false,     std::bind_front(&Saves::watch, &*saves_)};
    refresh(stage, terms, planRefresh(layers_, terms, saves_->take(), nullptr), nullptr);
    manifest_.compact();
    reply->initFollowed().setIsWatching(saves_->isWatching());
  }

  Start::Verdict ask(const std::vector<std::string>& paths, bool wouldLink) {
    Reply question;
    const unsigned count = ipc::count(paths);
    ipc::fill(wouldLink ? question->initBulk(count) : question->initEnvFiles(count), paths);
    supervisor_.send(question);
    const auto frame = supervisor_.receive();
    if (!frame || !frame->as<ipc::ToStager>().isVerdict()) throw ipc::ProtocolError("no verdict");
    const auto verdict = frame->as<ipc::ToStager>().getVerdict();
    const std::vector<std::string> tracked = ipc::copy(verdict.getTracked());
    return {{tracked.begin(), tracked.end()}, verdict.getCanOverlay()};
  }

  void tell(uint64_t done, uint64_t total) {
    if (Clock::now() < nextProgress_) return;
    nextProgress_ = Clock::now() + 100ms;
    Reply message;
    message->initProgress().setDone(done);
    message->getProgress().setTotal(total);
    supervisor_.send(message);
  }

  bool hasBulk() const { return !namesIn(openFolder(layers_.lower())).empty(); }

  static void list(const std::vector<Manifest::Item>& items,
                   capnp::List<ipc::FromStager::LeftOut>::Builder list) {
    for (unsigned i = 0; i < list.size(); ++i) {
      const auto& [path, record] = items[i];
      list[i].setPath(ipc::bytes(std::string(path.text()) + (S_ISDIR(record.mode) ? "/" : "")));
      list[i].setReason(ipc::bytes(record.reason));
    }
  }

  ipc::Channel& supervisor_;
  const ipc::ThreadTeam& team_;
  const ipc::Fd& project_;
  Layers layers_;
  Manifest manifest_{layers_.data()};
  StageRules rules_;
  Sieve sieve_;
  std::optional<Saves> saves_;
  /// Of which the supervisor has not been told yet.
  std::vector<std::string> setAside_;
  std::optional<Clock::time_point> nextChores_;
  Clock::time_point nextProgress_ = Clock::now() + 400ms;
};

}  // namespace

void keepStage(ipc::Channel& supervisor) {
  const std::optional<ipc::Frame> first = supervisor.receive();
  if (!first) return;
  if (!first->as<ipc::ToStager>().isRefresh()) throw ipc::ProtocolError("refresh must come first");
  const auto request = first->as<ipc::ToStager>().getRefresh();

  // Copies get the modes of their originals.
  umask(0);
  Layers layers = Layers::open();
  const ipc::Fd project(ipc::check(open(policy::kWorkspace, O_PATH | O_CLOEXEC), "the project"));
  std::optional<Bulk> bulk(std::in_place, project, ipc::Fd(kHostProject), ipc::Fd(kHostStage));
  std::optional<ipc::ThreadTeam> team;
  const policy::Confined confined =
      policy::confine(policy::stagerProfile(), [&] { team.emplace(kThreads); });
  if (std::ranges::count(confined.walls(), "landlock") == 0) bulk.reset();

  Keeper keeper(confined, supervisor, *team, project, std::move(layers), request);
  keeper.answer([&](Reply& reply) { keeper.start(request.getIsFirst(), bulk, reply); });
  bulk.reset();
  keeper.serve();
  // The supervisor waits for this, and freeing each record would take a while.
  _exit(0);
}

}  // namespace fsworker
