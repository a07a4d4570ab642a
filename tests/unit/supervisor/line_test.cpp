#include "supervisor/buyer/web/line.h"

#include <gtest/gtest.h>

#include <thread>

#include "ipc/bytes.h"
#include "ipc/web.capnp.h"

namespace supervisor::web {
namespace {

Json asClerkHears(const std::string& question) {
  auto [ours, theirs] = ipc::makeSocketPair();
  ipc::Channel page(std::move(ours), ipc::kSmallFrame);
  ipc::Draft<ipc::LineMessage> message;
  message->setBytes(ipc::bytes(question));
  const std::jthread asking([&] { page.send(message); });
  return Line(std::move(theirs)).question();
}

TEST(Line, TakesOnlyNumbersThatCouldBeAnIndex) {
  EXPECT_EQ(asClerkHears(R"({"edits":[0,2147483647]})")["edits"][1], INT32_MAX);
  for (const std::string number : {"-1", "1.5", "1e30", "4294967297"}) {
    EXPECT_THROW(asClerkHears(R"({"edits":[0,)" + number + "]}"), std::runtime_error) << number;
  }
}

TEST(Line, RefusesAQuestionThatWouldOverflowTheStack) {
  const auto nested = [](size_t depth) {
    return R"({"a":)" + std::string(depth, '[') + std::string(depth, ']') + R"(,"b":1})";
  };
  EXPECT_EQ(asClerkHears(nested(7))["b"], 1);
  EXPECT_THROW(asClerkHears(nested(300'000)), std::runtime_error);
}

}  // namespace
}  // namespace supervisor::web
