// The connector is a copy of the relay's own program, so a false one can only be played from here.
#include "netbridge/relay/connector/connector.h"

#include <gmock/gmock.h>
#include <sys/socket.h>

#include "ipc/bytes.h"

namespace netbridge::relay {
namespace {

using testing::HasSubstr;
using Reply = ipc::Draft<ipc::FromConnector>;

std::string rows(uint32_t columns, const std::vector<std::string>& cells) {
  Reply reply;
  reply->initRows().setColumns(columns);
  ipc::fill(reply->getRows().initCells(ipc::count(cells)), cells);
  return reply.encode();
}

std::string done() {
  Reply reply;
  reply->setDone();
  return reply.encode();
}

/// What is wrong with these bytes, as the reply to a statement or to the opening of the database.
std::string faultOf(const std::string& bytes, bool isStatement = true) try {
  auto [ours, theirs] = ipc::makeSocketPair();
  ipc::writeAll(theirs.get(), bytes, "reply");
  shutdown(theirs.get(), SHUT_WR);
  ipc::Draft<ipc::ToConnector> request;
  request->setOpenDatabase();
  if (isStatement) request->initRun();
  Connector(std::move(ours)).ask(request);
  return "";
} catch (const std::runtime_error& error) {
  return error.what();
}

TEST(FalseConnector, IsBelievedWhileItIsHonest) {
  EXPECT_EQ(faultOf(rows(2, {"a", "b"})), "");
  EXPECT_EQ(faultOf(rows(0, {})), "");
  EXPECT_EQ(faultOf(done(), false), "");
}

TEST(FalseConnector, IsNamedForEachFault) {
  const auto misfit = HasSubstr("the connector broke the protocol: its reply does not fit");
  // The first would be rows without end.
  EXPECT_THAT(faultOf(rows(0, {"a"})), misfit);
  EXPECT_THAT(faultOf(rows(2, {"a", "b", "c"})), misfit);
  EXPECT_THAT(faultOf(done()), misfit);
  EXPECT_THAT(faultOf(rows(1, {"a"}), false), misfit);
  EXPECT_THAT(faultOf("\xf8\xff\xff\xff"), HasSubstr("the connector broke the protocol"));
  EXPECT_THAT(faultOf(done().substr(0, 9)), HasSubstr("the connector broke the protocol"));
  EXPECT_THAT(faultOf(""), HasSubstr("the connector to the database and the bus has ended"));
}

TEST(FalseConnector, IsNotAwaitedForever) {
  auto [ours, theirs] = ipc::makeSocketPair();
  const int socket = ours.get();
  const Connector connector(std::move(ours));
  timeval patience{};
  socklen_t size = sizeof patience;
  ASSERT_EQ(getsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &patience, &size), 0);
  EXPECT_GT(patience.tv_sec, 0);
}

}  // namespace
}  // namespace netbridge::relay
