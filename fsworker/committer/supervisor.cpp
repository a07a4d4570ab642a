#include "fsworker/committer/supervisor.h"

namespace fsworker {

using ipc::ToCommitter;
using Question = ipc::Draft<ipc::FromCommitter>;

ipc::Frame Supervisor::hear(ipc::Fd* attached) const {
  std::optional<ipc::Frame> frame = channel_.receive(attached);
  if (!frame) throw ipc::ProtocolError("the supervisor did not answer");
  return std::move(*frame);
}

ipc::Frame Supervisor::await(ToCommitter::Which expected, ipc::Fd* attached) const {
  ipc::Frame frame = hear(attached);
  if (expected != ToCommitter::PROCEED && frame.as<ToCommitter>().isProceed()) {
    proceed_ = frame.as<ToCommitter>().getProceed();
    frame = hear(attached);
  }
  if (frame.as<ToCommitter>().which() == expected) return frame;
  throw ipc::ProtocolError("the supervisor answered another question");
}

bool Supervisor::letsProceed() const {
  if (const std::optional<bool> heard = std::exchange(proceed_, std::nullopt)) return *heard;
  return await(ToCommitter::PROCEED).as<ToCommitter>().getProceed();
}

ipc::Fd Supervisor::openBlob(capnp::Data::Reader hash) const {
  Question question;
  question->setNeedsBlob(hash);
  channel_.send(question);
  ipc::Fd blob;
  await(ToCommitter::BLOB, &blob);
  return blob;
}

void Supervisor::readSharing(const ipc::Fd& node, ipc::Attributes::Builder attributes) const {
  Question question;
  question->setReadSharing();
  channel_.send(question, node.get());
  attributes.setSharing(await(ToCommitter::SHARING).as<ToCommitter>().getSharing());
}

bool Supervisor::writeSharing(const ipc::Fd& node, ipc::Attributes::Sharing::Reader sharing) const {
  Question question;
  question->setWriteSharing(sharing);
  channel_.send(question, node.get());
  return await(ToCommitter::SHARED).as<ToCommitter>().getShared();
}

}  // namespace fsworker
