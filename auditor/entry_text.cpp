#include "auditor/entry_text.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "auditor/entry_json.h"
#include "auditor/public_key.h"
#include "ipc/bytes.h"
#include "policy/base64.h"
#include "policy/relative_path.h"
#include "policy/text.h"
#include "policy/units.h"

namespace auditor {
namespace {

using Entry = ipc::LogEntry;

// No path that can be served is ever cut.
constexpr size_t kMaxText = policy::RelativePath::kMaxLength;

std::string text(capnp::Data::Reader field) {
  const std::string kept = policy::toValidUtf8(policy::clipUtf8(ipc::view(field), kMaxText));
  return field.size() > kMaxText ? kept + "\u2026" : kept;
}

Json texts(capnp::List<capnp::Data>::Reader field) {
  Json items = Json::array();
  for (const auto item : field) items.push_back(text(item));
  return items;
}

void addText(Json& line, const char* name, capnp::Data::Reader field) {
  if (field.size() > 0) line[name] = text(field);
}

// A name on disk need not be UTF-8, and the log must still say which file was meant.
void addPath(Json& line, const char* name, capnp::Data::Reader field) {
  addText(line, name, field);
  const std::string_view bytes = ipc::view(field);
  if (bytes.size() <= kMaxText && policy::findInvalidUtf8(bytes) != std::string_view::npos) {
    line[std::string(name) + "Base64"] = policy::toBase64(bytes);
  }
}

void addLimits(Json& line, Entry::Limits::Reader limits) {
  line["limits"] = {{"reads", limits.getReads()},
                    {"writes", limits.getWrites()},
                    {"durationSeconds", limits.getDurationSeconds()},
                    {"fileSizeBytes", limits.getFileSizeBytes()},
                    {"writtenBytes", limits.getWrittenBytes()}};
}

void addStart(Json& line, std::string_view operation, Entry::Start::Reader start,
              const PublicKey& key) {
  line["operation"] = operation;
  line["format"] = kLogFormat;
  line["session"] = text(start.getSession());
  line["publicKey"] = encodeKey(key);
  line["transport"] = text(start.getTransport());
  line["mode"] = text(start.getMode());
  line["permissions"] = {{"read", true}, {"write", start.getWritable()}};
  line["scope"] = texts(start.getScope());
  line["exclude"] = texts(start.getExclude());
  line["allow"] = texts(start.getAllow());
  addLimits(line, start.getLimits());
  line["walls"] = texts(start.getWalls());
  addText(line, "undoes", start.getUndoes());
  addText(line, "applies", start.getApplies());
  addText(line, "stage", start.getStage());
  addText(line, "sovguard", start.getSovguard());
  if (start.getStrict()) line["strict"] = true;
  if (!start.hasRun()) return;
  line["program"] = text(start.getRun().getProgram());
  addText(line, "workspace", start.getRun().getWorkspace());
  line["shares"] = texts(start.getRun().getShares());
  line["network"] = texts(start.getRun().getNetwork());
  line["channels"] = texts(start.getRun().getChannels());
  addText(line, "image", start.getRun().getImage());
  addText(line, "imageDigest", start.getRun().getImageDigest());
  addText(line, "accelerator", start.getRun().getAccelerator());
}

void addEgress(Json& line, Entry::Egress::Reader egress) {
  line["operation"] = "egress";
  addText(line, "protocol", egress.getProtocol());
  addText(line, "host", egress.getHost());
  addText(line, "address", egress.getAddress());
  if (egress.getPort() != 0) line["port"] = egress.getPort();
  line["count"] = egress.getCount();
  line["blocked"] = egress.getBlockReason().size() > 0;
  addText(line, "blockReason", egress.getBlockReason());
}

void addRequest(Json& line, Entry::Request::Reader request) {
  line["operation"] = "request";
  addText(line, "method", request.getMethod());
  addText(line, "host", request.getHost());
  line["port"] = request.getPort();
  addText(line, "path", request.getPath());
  if (request.getStatus() != 0) line["status"] = request.getStatus();
  addText(line, "credential", request.getCredential());
  line["blocked"] = request.getBlockReason().size() > 0;
  addText(line, "blockReason", request.getBlockReason());
}

void addAllow(Json& line, Entry::Reader entry) {
  line["operation"] = "allow";
  addText(line, "host", entry.getAllow());
  addText(line, "detail", entry.getDetail());
}

void addPublish(Json& line, uint16_t port) {
  line["operation"] = "publish";
  line["port"] = port;
}

void addExec(Json& line, Entry::Exec::Reader exec) {
  line["operation"] = exec.getEnded() ? "exec_end" : "exec";
  line["number"] = exec.getNumber();
  addText(line, "program", exec.getProgram());
  if (exec.getExitStatus() >= 0) line["exitStatus"] = exec.getExitStatus();
}

void addBranch(Json& line, Entry::Branch::Reader branch) {
  line["operation"] = "branch";
  addPath(line, "repository", branch.getRepository());
  addPath(line, "ref", branch.getRef());
  addText(line, "from", branch.getFrom());
  addText(line, "to", branch.getTo());
}

void addCall(Json& line, std::string_view operation, Entry::Call::Reader call) {
  line["operation"] = operation;
  addText(line, "tool", call.getTool());
  addPath(line, "path", call.getPath());
  addText(line, "kind", call.getKind());
  addPath(line, "from", call.getFrom());
  addText(line, "contentHash", call.getContentHash());
  if (call.getContentHash().size() > 0) line["sizeBytes"] = call.getSizeBytes();
  line["approved"] = call.getApproved();
  line["blocked"] = call.getBlockReason().size() > 0;
  addText(line, "blockReason", call.getBlockReason());
  addText(line, "detail", call.getDetail());
  if (call.getScore() > 0) line["sovguardScore"] = call.getScore();
  if (call.getReasons().size() > 0) line["reasons"] = texts(call.getReasons());
  if (call.getRunsOnHost().size() > 0) line["runsOnHost"] = texts(call.getRunsOnHost());
  addText(line, "delivery", call.getDelivery());
}

void addIntent(Json& line, Entry::Intent::Reader intent) {
  addCall(line, kIntent, intent.getCall());
  addText(line, "oldHash", intent.getOldHash());
  if (intent.getExisted()) line["oldMode"] = fmt::format("{:04o}", intent.getOldMode());
  addPath(line, "tempName", intent.getTempName());
}

void addPreScan(Json& line, Entry::PreScan::Reader scan) {
  line["operation"] = "pre_scan";
  addText(line, "directoryHash", scan.getDirectoryHash());
  line["files"] = scan.getFiles();
  line["hidden"] = scan.getHidden();
  line["withheld"] = scan.getWithheld();
}

void addState(Json& line, Entry::State::Reader state) {
  line["operation"] = "state";
  addText(line, "from", state.getFrom());
  addText(line, "to", state.getTo());
  addText(line, "reason", state.getReason());
  if (state.hasLimits()) addLimits(line, state.getLimits());
}

void addEnd(Json& line, Entry::End::Reader end) {
  line["operation"] = kEnd;
  line["outcome"] = text(end.getOutcome());
  addText(line, "reason", end.getReason());
  if (end.getExitStatus() >= 0) line["exitStatus"] = end.getExitStatus();
  line["counts"] = {{"reads", end.getReads()},
                    {"writes", end.getWrites()},
                    {"blocked", end.getBlocked()},
                    {"writtenBytes", end.getWrittenBytes()}};
}

void addFields(Json& line, Entry::Reader entry, const PublicKey& key) {
  switch (entry.which()) {
    case Entry::START:
      return addStart(line, kStart, entry.getStart(), key);
    case Entry::RESUME:
      return addStart(line, kResume, entry.getResume(), key);
    case Entry::CALL:
      return addCall(line, operationName(entry.getCall().getOperation()), entry.getCall());
    case Entry::INTENT:
      return addIntent(line, entry.getIntent());
    case Entry::PRE_SCAN:
      return addPreScan(line, entry.getPreScan());
    case Entry::STATE:
      return addState(line, entry.getState());
    case Entry::EGRESS:
      return addEgress(line, entry.getEgress());
    case Entry::REQUEST:
      return addRequest(line, entry.getRequest());
    case Entry::ALLOW:
      return addAllow(line, entry);
    case Entry::PUBLISH:
      return addPublish(line, entry.getPublish());
    case Entry::EXEC:
      return addExec(line, entry.getExec());
    case Entry::BRANCH:
      return addBranch(line, entry.getBranch());
    case Entry::END:
      return addEnd(line, entry.getEnd());
    case Entry::UNSET:
      break;
  }
  throw std::runtime_error("an entry is of no known kind");
}

}  // namespace

std::string_view operationName(Entry::Operation operation) {
  switch (operation) {
    case Entry::Operation::READ:
      return "read";
    case Entry::Operation::LIST_DIR:
      return "list_dir";
    case Entry::Operation::SEARCH:
      return "search";
    case Entry::Operation::WRITE:
      return "write";
  }
  throw std::runtime_error("a call has an unknown operation");
}

std::string entryText(Entry::Reader entry, const Place& place, const PublicKey& key) {
  Json line = Json::object();
  line["seq"] = place.seq;
  line["timestamp"] = policy::formatTime(place.time);
  addFields(line, entry, key);
  line["prevHash"] = place.prevHash;
  return toAscii(line);
}

}  // namespace auditor
