#pragma once

// The page asks a clerk one question at a time, as a JSON object. An answer is a JSON object on one
// line, and then any bytes that go with it. One with the member `error` is the clerk's last.

#include <nlohmann/json.hpp>

#include <chrono>
#include <functional>
#include <optional>
#include <string_view>

#include "ipc/channel.h"

namespace supervisor::web {

using Json = nlohmann::ordered_json;

/// A clerk's end of its conversation with the page. Every call blocks.
class Line {
 public:
  /// Ends a clerk without a word. Any call throws it once the page has left.
  struct HungUp {};

  explicit Line(ipc::Fd socket);

  /// Only for a clerk that is confined. Throws unless each number in it could be an index.
  Json question();
  /// Waits for it, and does not look at it.
  void awaitQuestion();

  /// Bytes of a string that are not UTF-8 are spelled out, as `\xff`.
  void answer(Json json, std::string_view bytes = {});
  /// Answers with what `look` gives, as soon as that differs from the last such answer.
  void answerChange(const std::function<Json()>& look);
  void fail(std::string_view why);

  /// Between two looks, of which the last took this long.
  void rest(std::chrono::steady_clock::duration took = {});
  void awaitInputOn(int descriptor);

 private:
  ipc::Channel channel_;
  /// The one that is still to be answered.
  std::optional<ipc::Frame> question_;
  Json last_;
};

}  // namespace supervisor::web
