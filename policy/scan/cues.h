#pragma once

// The fast pass: where in a text the rules' cues stand.

#include <functional>
#include <string_view>

namespace policy::secret {

struct Span {
  size_t begin;
  size_t end;

  /// `part` must be a view into `text`.
  static Span of(std::string_view part, std::string_view text) {
    const auto begin = static_cast<size_t>(part.data() - text.data());
    return {begin, begin + part.size()};
  }

  std::string_view in(std::string_view text) const { return text.substr(begin, end - begin); }
};

/// The serialized libhs database, which compile_rules.cpp writes during the build.
extern const std::string_view kCompiledCues;

using CueHandler = std::function<void(size_t rule, Span cue)>;

/// Throws if any of the text went unsearched.
void findCues(std::string_view text, const CueHandler& handle);

}  // namespace policy::secret
