#include "policy/risk/context.h"

#include <re2/re2.h>

#include "policy/letter_case.h"
#include "policy/lines.h"
#include "policy/risk/docstrings.h"
#include "policy/risk/host_files.h"
#include "policy/risk/words.h"
#include "policy/text.h"

namespace policy {
namespace {

// Whatever is not known to be prose or inert data counts as code.
constexpr std::string_view kProseExtensions =
    "md markdown mdx rst txt text adoc asciidoc org tex texi pod rdoc scd man 1 5 7 8 "
    "csv tsv log po pot map srt vtt debian";
constexpr std::string_view kProseNames =
    "readme license licence copying notice authors contributors changelog changes news history "
    "copyright todo faq metadata pkg-info";

struct Language {
  std::string_view extensions;
  std::string_view commentMarks;
};

// A mark counts only in its own language: to a shell, a line that starts with `//` is a command.
constexpr Language kLanguages[] = {
    {"c h cc cpp cxx hh hpp ipp m mm cs java kt kts scala groovy gradle go rs swift dart zig php "
     "js mjs cjs jsx ts mts cts tsx jsonc css scss",
     "// /// //! /* /** *"},
    {"lua sql hs", "--"},
    {"el lisp clj", "; ;; ;;;"},
    {"bat cmd", "rem REM ::"},
    {"html htm xml svg vue svelte", "<!-- //"},
};
constexpr std::string_view kHashMarks = "# ## ###";

/// Nobody writes a longer one, and one line may be weighed for many findings.
constexpr size_t kMaxCommentBytes = 1024;

/// An `echo` of one quoted string, which goes nowhere but to the reader.
bool isMessage(std::string_view line) {
  if (line.starts_with('@')) line.remove_prefix(1);
  if (line.ends_with(">&2")) line = trim(line.substr(0, line.size() - 3));
  if (!line.starts_with("echo \"") && !line.starts_with("echo '")) return false;
  const std::string_view quoted = line.substr(line.find(' ') + 1);
  return quoted.find(quoted.front(), 1) == quoted.size() - 1 &&
         quoted.find("$(") == std::string_view::npos && quoted.find('`') == std::string_view::npos;
}

// In a shell or PowerShell, the same call would run a `$(...)` in its string.
constexpr std::string_view kPrintingExtensions =
    "py pyi pyw js mjs cjs jsx ts mts cts tsx c cc cpp go rs java kt cs rb lua";

/// A call that only prints strings, in which braces hold no more than a name.
bool isPrintCall(std::string_view command) {
  static const RE2 call(
      R"re((?:e?print(?:f|ln)?!?|puts|console\.(?:log|info|warn|error)|fmt\.Print(?:f|ln)?|)re"
      R"re(System\.(?:out|err)\.println|Console\.WriteLine|sys\.std(?:out|err)\.write)\(\s*)re"
      R"re((?:[fr]?(?:"(?:[^"\\{\n]|\\.|\{[\w.]*\})*"|'(?:[^'\\{\n]|\\.|\{[\w.]*\})*')[\s,]*)+)re"
      R"re((?:file=sys\.stderr)?(?:\);?)?|)re"
      R"re(console\.(?:log|info|warn|error)\(\s*`(?:[^`\\{]|\\.|\{[\w.]*\})*`(?:\);?|,)?)re",
      RE2::Latin1);
  return RE2::FullMatch({command.data(), command.size()}, call);
}

}  // namespace

FileContext::FileContext(std::string_view path, bool executable, std::string_view text)
    : commentMarks_(kHashMarks) {
  const std::string name = lowerCase(path.substr(path.rfind('/') + 1));
  const size_t dot = name.rfind('.');
  const std::string extension = dot == std::string::npos ? "" : name.substr(dot + 1);
  const bool shebang = withoutBom(text).starts_with("#!");
  const bool prose = (listsWord(kProseExtensions, extension) && name != "cmakelists.txt") ||
                     listsWord(kProseNames, name);
  if (instructsAgents(path)) {
    context_ = Context::AgentFile;
  } else if (prose && !executable && !shebang) {
    context_ = Context::Prose;
  }
  const auto runBy = [&](std::string_view program) {
    return shebang && lineAt(text, 0).find(program) != std::string_view::npos;
  };
  if (runBy("sh")) return;
  printsByCall_ = listsWord(kPrintingExtensions, extension) || runBy("python") || runBy("node");
  if (listsWord("py pyi pyw", extension) || runBy("python")) docstrings_ = findDocstrings(text);
  for (const Language& language : kLanguages) {
    if (listsWord(language.extensions, extension)) commentMarks_ = language.commentMarks;
  }
}

bool FileContext::isInDocstring(std::string_view line) const {
  const auto after = std::ranges::upper_bound(docstrings_, line.data(), {},
                                              [](std::string_view text) { return text.data(); });
  return after != docstrings_.begin() && line.end() <= std::prev(after)->end();
}

bool FileContext::isComment(std::string_view line) const {
  if (isInDocstring(line)) return true;
  if (line.size() > kMaxCommentBytes) return false;
  line = trim(withoutBom(line));
  if (printsByCall_ && isPrintCall(line)) return true;
  // After any of these, the comment may be over.
  for (const std::string_view end : {"\n", "\r", "\u2028", "\u2029", "*/", "-->", "?>"}) {
    const size_t at = line.find(end);
    if (at != std::string_view::npos && at + end.size() < line.size()) return false;
  }
  return isMessage(line) || listsWord(commentMarks_, line.substr(0, line.find_first_of(" \t")));
}

Context FileContext::ofLine(std::string_view line) const {
  return context_ == Context::Code && isComment(line) ? Context::Comment : context_;
}

}  // namespace policy
