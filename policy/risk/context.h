// Who will read a line: a person, a machine or an agent.
#pragma once

#include <string_view>

namespace policy {

enum class Context { Prose, Comment, Code, AgentFile };

class FileContext {
 public:
  FileContext(std::string_view path, bool executable, std::string_view text);

  /// Never Comment.
  Context ofFile() const { return context_; }

  /// `line` may be several, which continue one command.
  Context ofLine(std::string_view line) const;

 private:
  bool isComment(std::string_view line) const;

  Context context_ = Context::Code;
  std::string_view commentMarks_;
};

}  // namespace policy
