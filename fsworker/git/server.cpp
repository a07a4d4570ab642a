#include "fsworker/git/server.h"

#include <array>
#include <functional>

#include "fsworker/git/blobs.h"
#include "fsworker/git/private_git.h"
#include "fsworker/git/review.h"
#include "fsworker/git/start.h"

namespace fsworker::git {
namespace {

using ipc::bytes;
using ipc::copy;
using ipc::ToGit;
using Request = ToGit::Reader;
using Reply = ipc::FromGit::Builder;

constexpr std::chrono::seconds kPatienceInReview{600};

[[noreturn]] void refuseRequest() {
  throw ipc::ProtocolError("a request came that is not for this role");
}

void answerStart(Start& start, Request request, Reply reply) {
  switch (request.which()) {
    case ToGit::SURVEY:
      return start.survey(reply.initSurvey());
    case ToGit::TRACKED:
      return start.addTracked(copy(request.getTracked()), reply.initSurvey());
    case ToGit::OFFER:
      return start.offer(request.getOffer(), reply.initOffered());
    case ToGit::CONFIRM:
      return start.confirm(copy(request.getConfirm()));
    case ToGit::HEAD_MOVED:
      return reply.setHeadMoved(start.hasHeadMoved());
    default:
      refuseRequest();
  }
}

void answerStage(const Site& site, Request request, Reply reply) {
  switch (request.which()) {
    case ToGit::FURNISH:
      return furnish(site, request.getFurnish(), reply.initFurnished());
    case ToGit::INSPECT:
      return inspect(site, copy(request.getInspect()), reply.initState());
    case ToGit::PACK:
      return packNews(site, request.getPack());
    default:
      refuseRequest();
  }
}

class Reviewer {
 public:
  explicit Reviewer(Site site) : site_(std::move(site)) {
    site_.git = site_.git.withPatience(kPatienceInReview);
  }

  void answer(Request request, Reply reply) {
    switch (request.which()) {
      case ToGit::SURVEY:
        surveyed_.emplace(site_).survey(reply.initSurvey());
        return surveyed_->addTracked(site_.roster(), reply.getSurvey());
      case ToGit::HOST_FILES:
        return listHostFiles(reply);
      case ToGit::UNCOMMITTED:
        return listUncommitted(reply);
      case ToGit::BLOB:
        return readBlob(request.getBlob(), reply);
      case ToGit::RECEIVED:
        return reply.setReceived(
            bytes(readText(site_.received(copy(request.getReceived())) / "tips")));
      case ToGit::RECEIVE:
        return receive(
            site_, [&]() -> const Repository& { return of(request.getReceive()); },
            request.getReceive(), reply.initCommits());
      case ToGit::PLAN:
        return plan(site_, of(request.getPlan()), request.getPlan(), reply.initMove());
      case ToGit::KEEP:
        return keep(site_, of(request.getKeep().getState()), request.getKeep());
      case ToGit::MOVE:
        return move(site_, of(request.getMove()), request.getMove());
      case ToGit::MOVE_BACK:
        return moveBack(site_, of(request.getMoveBack()), request.getMoveBack());
      default:
        refuseRequest();
    }
  }

 private:
  template <typename Message>
  const Repository& of(Message message) {
    return open(copy(message.getRepository()));
  }

  const Repository& open(const std::string& name) {
    if (!repositories_.contains(name)) repositories_.emplace(name, Repository::open(site_, name));
    return repositories_.at(name);
  }

  // A survey serves once, since the buyer's settings may change during a run.
  void listHostFiles(Reply reply) {
    if (!surveyed_) surveyed_.emplace(site_).survey(reply.initSurvey());
    const auto files = hostFiles(site_, surveyed_->top(), surveyed_->config());
    surveyed_.reset();
    auto list = reply.initHostFiles(ipc::count(files));
    for (unsigned i = 0; const auto& [path, what] : files) {
      list[i].setPath(bytes(path));
      list[i++].setWhat(bytes(what));
    }
  }

  void listUncommitted(Reply reply) {
    std::vector<std::array<std::string, 3>> files;
    for (const std::string& name : site_.roster()) {
      // The buyer may have removed it since the start.
      if (!name.empty() && !std::filesystem::exists(site_.project / name / ".git")) continue;
      if (name.empty() && !Repository::findTop(site_)) continue;
      for (const auto& [path, id] : uncommittedIn(open(name))) files.push_back({name, path, id});
    }
    auto list = reply.initUncommitted(ipc::count(files));
    for (unsigned i = 0; const auto& [name, path, id] : files) {
      list[i].setRepository(bytes(name));
      list[i].setPath(bytes(path));
      list[i++].setId(bytes(id));
    }
  }

  void readBlob(ipc::GitBlob::Reader blob, Reply reply) {
    const Repository& repository = of(blob);
    std::string path = copy(blob.getPath());
    if (!path.empty()) {
      path = (site_.project / path).lexically_relative(repository.workTree);
    }
    Blobs& blobs = blobs_.try_emplace(repository.name, site_, repository).first->second;
    if (const auto content = blobs.read(copy(blob.getId()), path)) reply.setBlob(bytes(*content));
  }

  Site site_;
  std::optional<Start> surveyed_;
  std::map<std::string, Repository> repositories_;
  std::map<std::string, Blobs> blobs_;
};

void answerOne(ipc::Channel& supervisor, const std::function<void(Reply)>& answer) {
  ipc::Draft<ipc::FromGit> reply;
  reply->setDone();
  try {
    answer(*reply);
  } catch (const ipc::ProtocolError&) {
    throw;
  } catch (const std::exception& error) {
    reply->setFailed(bytes(error.what()));
  }
  supervisor.send(reply);
}

}  // namespace

void serve(const policy::Confined& confined, ToGit::Setup::Reader setup, ipc::Channel& supervisor) {
  ipc::Draft<ipc::FromGit> ready;
  ipc::fill(ready->initReady().initWalls(ipc::count(confined.walls())), confined.walls());
  supervisor.send(ready);

  const Site site(setup);
  Start start(site);
  Reviewer reviewer(site);
  while (const std::optional<ipc::Frame> frame = supervisor.receive()) {
    const Request request = frame->as<ToGit>();
    answerOne(supervisor, [&](Reply reply) {
      switch (setup.getRole()) {
        case ToGit::Role::START:
          return answerStart(start, request, reply);
        case ToGit::Role::STAGE:
          return answerStage(site, request, reply);
        case ToGit::Role::REVIEW:
          return reviewer.answer(request, reply);
      }
      refuseRequest();
    });
    if (request.isSurvey()) start.packAhead();
  }
}

}  // namespace fsworker::git
