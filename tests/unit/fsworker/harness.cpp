#include "tests/unit/fsworker/harness.h"

#include <cap-ng.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <future>

#include "fsworker/committer/server.h"
#include "fsworker/reader/server.h"
#include "ipc/extended.h"

namespace fsworker {
namespace {

using ipc::bytes;

void fillEdits(capnp::List<ipc::Action::Edit>::Builder field, const std::vector<Edit>& edits) {
  for (unsigned i = 0; i < field.size(); ++i) {
    field[i].setOldText(bytes(edits[i].oldText));
    field[i].setNewText(bytes(edits[i].newText));
    field[i].setReplaceAll(edits[i].replaceAll);
  }
}

Reply replyOf(const std::function<void(ipc::FromWorker::Builder)>& fill) {
  ipc::Draft<ipc::FromWorker> message;
  fill(*message);
  auto [near, far] = ipc::makeSocketPair();
  [[maybe_unused]] const auto sent = std::async(
      std::launch::async, [&, end = near.get()] { ipc::writeAll(end, message.encode(), "write"); });
  return {ipc::Channel(std::move(far), SIZE_MAX).receive().value()};
}

Reply refusalOf(ipc::Result::Refusal::Reader refusal) {
  return replyOf([&](auto message) { message.initResult().setRefusal(refusal); });
}

}  // namespace

ipc::Result::Reader Reply::result() const {
  if (reason()) throw std::runtime_error("refused: " + error());
  return message().getResult();
}

std::optional<Reason> Reply::reason() const {
  if (!message().isResult() || !message().getResult().isRefusal()) return kServed;
  return policy::parseReason(ipc::view(message().getResult().getRefusal().getReason())).value();
}

std::string Reply::error() const {
  return reason() ? ipc::copy(message().getResult().getRefusal().getMessage()) : "";
}

Strings Reply::entries() const {
  Strings entries;
  for (const auto entry : result().getEntries().getItems()) {
    entries.push_back(ipc::copy(entry.getPath()));
    if (entry.getType() == ipc::NodeType::FOLDER) entries.back() += '/';
    if (entry.getType() == ipc::NodeType::LINK) entries.back() += '@';
  }
  return entries;
}

Strings Reply::lines() const {
  Strings lines;
  for (const auto line : result().getMatches().getLines()) {
    lines.push_back(fmt::format("{0}{3}{1}{3}{2}", ipc::view(line.getPath()), line.getNumber(),
                                ipc::view(line.getText()), line.getIsContext() ? '-' : ':'));
  }
  return lines;
}

WorkerTest::WorkerTest() : oldUmask_(umask(022)) {
  fs::create_directory(at(""));
  scratch_.write("proj-old/secret.txt", "outside\n");
  holdCapabilities(false);
  team_.emplace(2);
}

WorkerTest::~WorkerTest() {
  holdCapabilities(true);
  umask(oldUmask_);
  for (const auto& entry : fs::recursive_directory_iterator(scratch_.path())) {
    if (fs::is_directory(entry.symlink_status())) fs::permissions(entry, fs::perms::owner_all);
  }
}

void WorkerTest::holdCapabilities(bool hold) {
  capng_get_caps_process();
  for (const unsigned right : {CAP_DAC_OVERRIDE, CAP_DAC_READ_SEARCH, CAP_FOWNER, CAP_FSETID}) {
    if (capng_have_capability(CAPNG_PERMITTED, right) == 0) return;
    capng_update(hold ? CAPNG_ADD : CAPNG_DROP, CAPNG_EFFECTIVE, right);
  }
  ASSERT_EQ(capng_apply(CAPNG_SELECT_CAPS), 0);
}

void WorkerTest::put(const std::string& name, std::string_view content) const {
  scratch_.write("proj/" + name, content);
}

std::string WorkerTest::get(const std::string& name) const {
  return scratch_.read("proj/" + name);
}

void WorkerTest::link(std::string_view name, const fs::path& target) const {
  fs::create_directories(at(name).parent_path());
  fs::create_symlink(target, at(name));
}

void WorkerTest::setMode(std::string_view name, mode_t mode) const {
  ipc::check(chmod(at(name).c_str(), mode), "chmod");
}

struct stat WorkerTest::status(std::string_view name) const {
  struct stat found {};
  ipc::check(lstat(at(name).c_str(), &found), name);
  return found;
}

Strings WorkerTest::snapshot() const {
  Strings nodes;
  for (const auto& entry : fs::recursive_directory_iterator(scratch_.path())) {
    const std::string path = entry.path();
    const std::string content = entry.is_symlink()        ? fs::read_symlink(path).string()
                                : entry.is_regular_file() ? scratch_.read(path)
                                                          : "";
    nodes.push_back(fmt::format("{} {:o} {}", path, status(path).st_mode, content));
  }
  std::ranges::sort(nodes);
  return nodes;
}

void WorkerTest::fillSetup(ipc::ToWorker::Setup::Builder setup) const {
  const Strings roots = {scratch_ / "proj", scratch_ / "alias"};
  setup.setWritable(rules_.writable);
  ipc::fill(setup.initScope(ipc::count(rules_.scope)), rules_.scope);
  ipc::fill(setup.initExclude(ipc::count(rules_.exclude)), rules_.exclude);
  ipc::fill(setup.initAllow(ipc::count(rules_.allow)), rules_.allow);
  ipc::fill(setup.initHostRoots(ipc::count(roots)), roots);
  setup.setMaxFileSize(maxFileSize_);
}

Reply WorkerTest::send(Request& request) {
  ipc::Draft<ipc::ToWorker::Setup> setup;
  fillSetup(*setup);
  const Workspace workspace = Workspace::open(at(""), *setup);
  auto [near, far] = ipc::makeSocketPair();
  ipc::Channel ours(std::move(near), ipc::largeFrame(maxFileSize_));
  auto reply = std::async(std::launch::async, [&] { return ours.receive(); });
  ipc::Channel theirs(std::move(far), ipc::kSmallFrame);
  if (cancelled_) {
    Request cancel;
    cancel->setCancel();
    ours.send(cancel);
  }
  Server{workspace, theirs, *team_, timeAllowed_, remote_}.answer(*request);
  return {reply.get().value()};
}

ipc::Frame WorkerTest::converse(ipc::Channel& committer, ipc::Draft<ipc::ToCommitter>& request) {
  committer.send(request);
  if (request->isCommit()) {
    ipc::Draft<ipc::ToCommitter> verdict;
    verdict->setProceed(true);
    committer.send(verdict);
  }
  for (;;) {
    ipc::Fd node;
    ipc::Frame frame = committer.receive(&node).value();
    const auto question = frame.as<ipc::FromCommitter>();
    if (!node) return frame;
    ipc::Draft<ipc::ToCommitter> answer;
    if (question.isReadSharing()) ipc::readSharing(node, answer->initSharing());
    if (question.isWriteSharing())
      answer->setShared(ipc::writeSharing(node, question.getWriteSharing()));
    node = {};
    committer.send(answer);
  }
}

ipc::Frame WorkerTest::ask(ipc::Draft<ipc::ToCommitter>& request) {
  ipc::Draft<ipc::ToWorker::Setup> setup;
  fillSetup(*setup);
  const Workspace workspace = Workspace::open(at(""), *setup);
  auto [near, far] = ipc::makeSocketPair();
  ipc::Channel theirs(std::move(far), ipc::largeFrame(maxFileSize_));
  [[maybe_unused]] const auto served =
      std::async(std::launch::async, [&] { serveCommits(workspace, theirs); });
  ipc::Channel ours(std::move(near), ipc::kSmallFrame);
  return converse(ours, request);
}

Reply WorkerTest::act(std::string_view path,
                      const std::function<void(ipc::Action::Builder)>& fill) {
  Request request;
  request->initAction().setPath(bytes(path));
  fill(request->getAction());
  Reply reply = send(request);
  if (!reply.message().isPrepared()) return reply;
  ipc::Draft<ipc::ToCommitter> question;
  question->setInspect(reply.change());
  const ipc::Frame answer = ask(question);
  const auto found = answer.as<ipc::FromCommitter>().getInspected();
  if (found.hasRefusal()) return refusalOf(found.getRefusal());
  return replyOf([&](ipc::FromWorker::Builder message) {
    message.setPrepared(reply.message().getPrepared());
    auto change = message.getPrepared().getChange();
    if (found.hasAttributes()) change.getBefore().setAttributes(found.getAttributes());
    if (change.getBefore().getType() != ipc::NodeType::ABSENT) return;
    change.getAfter().setMode(change.getAfter().getMode() & found.getCreationMask());
  });
}

Reply WorkerTest::read(std::string_view path, Selectors selectors) {
  return act(path, [&](ipc::Action::Builder action) {
    auto request = action.initRead();
    request.setAsText(selectors.asText);
    request.setHead(selectors.head);
    request.setTail(selectors.tail);
    request.setOffset(selectors.offset);
    request.setLimit(selectors.limit);
  });
}

Reply WorkerTest::list(std::string_view path) {
  return act(path, [](ipc::Action::Builder action) { action.initList().setWithSizes(true); });
}

Reply WorkerTest::info(std::string_view path) {
  return act(path, [](ipc::Action::Builder action) { action.setStat(); });
}

Reply WorkerTest::walk(std::string_view path, const WalkOptions& options) {
  return act(path, [&](ipc::Action::Builder action) {
    auto request = action.initWalk();
    request.setPattern(bytes(options.pattern));
    ipc::fill(request.initExclude(ipc::count(options.exclude)), options.exclude);
    request.setDepth(options.depth);
    request.setIncludeIgnored(options.includeIgnored);
    request.setMaxEntries(options.maxEntries);
  });
}

Reply WorkerTest::search(std::string_view query, const SearchOptions& options) {
  return act(options.path, [&](ipc::Action::Builder action) {
    auto request = action.initSearch();
    request.setQuery(bytes(query));
    request.setIsRegex(options.isRegex);
    request.setIgnoreCase(options.ignoreCase);
    request.setGlob(bytes(options.glob));
    request.setContext(options.context);
    request.setIncludeIgnored(options.includeIgnored);
    request.setMaxMatches(options.maxMatches);
  });
}

Reply WorkerTest::preview(std::string_view path, const std::vector<Edit>& edits) {
  return act(path, [&](auto action) { fillEdits(action.initPreview(ipc::count(edits)), edits); });
}

Reply WorkerTest::survey() {
  Request request;
  request->setSurvey();
  return send(request);
}

Reply WorkerTest::prepareWrite(std::string_view path, std::string_view content) {
  return act(path, [&](auto action) { action.setWrite(bytes(content)); });
}

Reply WorkerTest::prepareMove(std::string_view from, std::string_view to) {
  return act(from, [&](auto action) { action.setMove(bytes(to)); });
}

Reply WorkerTest::prepareRemove(std::string_view path) {
  return act(path, [](auto action) { action.setRemove(); });
}

Reply WorkerTest::commit(Reply prepared, const std::function<void(ipc::Change::Builder)>& alter) {
  if (!prepared.message().isPrepared()) return prepared;
  ipc::Draft<ipc::Change> change(prepared.change());
  change->setTempName(bytes(".temp"));
  if (alter) alter(*change);
  return commit(*change);
}

Reply WorkerTest::commit(ipc::Change::Reader change) {
  ipc::Draft<ipc::ToCommitter> request;
  request->initCommit(1).setWithCaveats(0, change);
  const ipc::Frame reply = ask(request);
  const auto outcome = reply.as<ipc::FromCommitter>().getCommitted()[0];
  EXPECT_NE(outcome.getLanded(), outcome.hasRefusal());
  if (outcome.hasRefusal()) return refusalOf(outcome.getRefusal());
  return replyOf([](auto message) { message.initResult().initChanged(); });
}

Reply WorkerTest::commitAndUndo(Reply prepared) {
  const ipc::Change::Reader forward = prepared.change();
  ipc::Draft<ipc::Change> change(forward);
  change->setTempName(bytes(".temp"));
  Reply done = commit(*change);
  if (done.reason()) return done;
  change->setBefore(forward.getAfter());
  change->setAfter(forward.getBefore());
  return commit(*change);
}

Reply WorkerTest::write(std::string_view path, std::string_view content) {
  return commit(prepareWrite(path, content));
}

Reply WorkerTest::edit(std::string_view path, const std::vector<Edit>& edits) {
  return commit(
      act(path, [&](auto action) { fillEdits(action.initEdit(ipc::count(edits)), edits); }));
}

Reply WorkerTest::makeFolder(std::string_view path) {
  return commit(act(path, [](auto action) { action.setMakeFolder(); }));
}

Reply WorkerTest::move(std::string_view from, std::string_view to) {
  return commit(prepareMove(from, to));
}

Reply WorkerTest::remove(std::string_view path) {
  return commit(prepareRemove(path));
}

}  // namespace fsworker
