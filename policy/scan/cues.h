#pragma once

// The fast pass: where in a text the rules' cues stand.

#include <functional>
#include <string_view>

namespace policy::secret {

struct Span {
  size_t begin;
  size_t end;
};

/// The serialized libhs database, which compile_rules.cpp writes during the build.
extern const std::string_view kCompiledCues;

using CueHandler = std::function<void(size_t rule, Span cue)>;

/// Throws if any of the text went unsearched.
void findCues(std::string_view text, const CueHandler& handle);

}  // namespace policy::secret
