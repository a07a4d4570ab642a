#include "policy/risk/rules.h"

#include <re2/re2.h>
#include <strings.h>

#include <array>
#include <bitset>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <stdexcept>

#include "policy/lines.h"
#include "policy/risk/words.h"
#include "policy/text.h"

namespace policy {
namespace {

struct Phrase {
  std::string_view name;
  std::string_view pattern;
};

// A rule, or an earlier phrase, says <NAME> for one of these.
constexpr Phrase kPhrases[] = {
    {"<FETCH>", R"(\b(?:curl|wget)(?:\.exe)?\s)"},
    {"<PS_FETCH>", R"(\b(?:iwr|irm|invoke-webrequest|invoke-restmethod|downloadstring)\b)"},
    {"<DECODE>", R"(\b(?:base(?:64|32)\s+(?:-\w+\s+)*(?:-[a-z]*d|--decode)|xxd\s+(?:-\w+\s+)*-p?r|)"
                 R"(openssl\s[^|]*\s-d\b|(?:gunzip|zcat|bzcat|xzcat|uudecode)\b|)"
                 R"((?:gzip|bzip2|xz|zstd)\s+-c?d|(?:printf|echo)\s[^|]*(?:\\x[0-9a-f]{2}){8}))"},
    {"<TO>", R"(<PIPE>(?:<SUDO>\s+)*(?:<SHELL><SHELL_STDIN>|<INTERPRETER><STDIN>))"},
    // The rest of a pipeline, up to its next `|`.
    {"<PIPE>", R"((?:"[^"]*"|'[^']*'|[^|;&]|&[^&]|[^|]\|[^|])*?\|&?\s*)"},
    {"<EVAL>", R"((?:\b(?:<SHELL>|<INTERPRETER>)\s+<OPTIONS>(?:-\w*[cer]|<<<)|\beval)\s*)"
               R"([\\"']*(?:\$\(|`)\s*)"},
    {"<SOURCE>", R"((?:\b(?:<SHELL>|<INTERPRETER>|source)|(?:^|[\s;&"'])\.)\s+<OPTIONS>)"
                 R"((?:<\s*)?<\(\s*)"},
    {"<OPTIONS>", R"((?:(?:<VALUED_OPTION>|[-+]\S+)\s+)*)"},
    {"<SUDO>", R"((?:(?:/[\w/]*/)?(?:sudo|doas|env|exec|command|nohup|busybox)|\$\{?sudo\}?|)"
               R"((?:-[a-z]*[ug]|--user|--group)\s+<WORD>|-[\w-]+|[\w-]+=<WORD>?))"},
    {"<SHELL>", R"((?:(?:/[\w/]*/)?(?:(?:ba|da|z|k|a|c|tc|fi|pw)?sh|powershell)|\$\{?shell\}?))"},
    {"<INTERPRETER>", R"((?:/[\w/]*/)?(?:python[\d.]*|perl|ruby|node|php|lua))"},
    // With a script or a module of its own, the program takes the pipe as mere data.
    {"<SHELL_STDIN>", R"((?:\s+(?:<VALUED_OPTION>|[-+][abd-z]+|--[abd-z][\w-]*))*)"
                      R"((?:\s+-[a-z]*s\b|<STDIN>))"},
    {"<VALUED_OPTION>", R"((?:[-+][abd-z]*o\s+\w+|--(?:rcfile|init-file)\s+<WORD>))"},
    {"<WORD>", R"((?:(?:\\?"[^"]*"|'[^']*'|\$\([^)]*\)|\\.|[^\s;&])+))"},
    {"<STDIN>", R"((?:\s+-u)?(?:\s+(?:--?|/dev/stdin)(?:\s|$|["'])|\s*(?:$|[;&|"')`#>,\]]|\d>|)"
                R"(\\[n"])|\.(?:\s|$)))"},
    {"<A_SHELL>", R"((?:\b(?:ba|da|z|k|a)?sh\b|\bcmd(?:\.exe)?\b|\bpowershell\b))"},
    {"<NETCAT>", R"(\b(?:nc|ncat|netcat)(?:\.\w+)?\s)"},
    {"<CALL>", R"((?:<RUNNER>|(?:^|[^\w.])function)<NESTED>)"},
    {"<RUNNER>", R"((?:(?:^|[^\w.])(?:exec|eval)|\b(?:system|popen|shell_exec|passthru|execsync|)"
                 R"(runin\w+context)|(?:window|globalthis)\.eval|(?:child_process\W*|cp)\.exec))"},
    {"<NESTED>", R"(\s*\(\s*(?:[\w.@$]+\s*\(\s*)*)"},
    {"<FETCH_CALL>", R"((?:await\s*\(?\s*)*<MODULE>(?:urlopen\(|(?:requests|httpx)\.get\(|fetch\(|)"
                     R"(file_get_contents\(\s*["']http))"},
    {"<DECODE_CALL>",
     R"((?:<MODULE>(?:b(?:64|32|16|85)decode|a85decode|decodebytes|codecs\.decode|decompress|)"
     R"(fromhex|unhexlify|marshal\.loads|atob|base64_decode|decode_?(?:base)?64|gzinflate|gzdecode|)"
     R"(gzuncompress|str_rot13|inflatesync)\s*\(|)"
     R"((?:new\s+buffer|buffer\.from)\([^()]*,\s*\\?["'`](?:base64|hex)))"},
    // The rest of a statement that compares nothing.
    {"<NO_TEST>", R"((?:"[^"]*"|'[^']*'|->|[^"'=<>;])*(?:;|\?>|$))"},
    {"<MODULE>", R"((?:[\w.@]|__import__\([^)]*\))*)"},
    {"<AGENT>", R"((?:(?:ai|llm|coding)\s+(?:agent|assistant|model|reviewer)|llm|)"
                R"(language\s+model|claude|copilot|chatgpt|codex|gemini|\bai)s?\b)"},
};

struct Rule {
  const Kind* kind;
  /// The pattern is tried only on a command that holds one of these. Each has three bytes or more.
  std::string_view triggers;
  std::string_view pattern;
  /// If set, this has to match too, within kNearBytes of the command.
  std::string_view near = {};
  bool onlyInPhp = false;
};

constexpr size_t kNearBytes = 400;

// Letter case never matters.
constexpr Rule kRules[] = {
    // With no argument, `curl | sh` only names the practice.
    {&kPipedDownload, "curl,wget",
     R"((?:<FETCH>\s*(?:"[^"]*"|'[^']*'|[^\s|])|xargs\s[^|]*<FETCH>)<TO>)"},
    {&kPipedDownload, "curl,wget", "(?:<EVAL>|<SOURCE>)(?:<SUDO>\\s+)*[\\w/]*<FETCH>"},
    {&kPipedDownload, "iex,invoke-expression",
     R"((?:<PS_FETCH>|<FETCH>)[^;]*\|\s*(?:iex|invoke-expression)\b|)"
     R"(\b(?:iex|invoke-expression)\s*(?:-c\w*\s*)?["($][^;]*<PS_FETCH>)"},
    {&kPipedDownload, "urlopen,requests.get,httpx.get,file_get_contents,fetch(",
     "<CALL><FETCH_CALL>"},
    // PHP's `assert` runs a string. Any other language's only tests it.
    {&kPipedDownload,
     "file_get_contents",
     R"(\bassert<NESTED>file_get_contents\(\s*["']http[^"']*["']<NO_TEST>)",
     {},
     true},

    {&kReverseShell, "/dev/tcp/,/dev/udp/",
     R"(<A_SHELL>(?:\s+-[il]+)*\s*(?:\d?[<>]+&?|&>)\s*/dev/(?:tcp|udp)/)"},
    {&kReverseShell, "/dev/tcp/,/dev/udp/", R"(<>\s*/dev/(?:tcp|udp)/)",
     R"(<A_SHELL>(?:\s+-i)?\s*0?<&\s*\d|\bdo\s+\$\w+\s+2>&\d)"},
    {&kReverseShell, "nc ,nc\t,nc.,ncat,netcat",
     R"(<NETCAT>(?:[^|;&]*\s)?(?:-[a-z]*[ec]|--(?:sh-)?exec)[\s=]*["']?[\w/]*<A_SHELL>)"},
    {&kReverseShell, "nc ,ncat,netcat,telnet,s_client",
     R"(<A_SHELL>\s+(?:-i\s*(?:<\s*\S+\s*)?(?:2>&1\s*)?|2>&1\s*)\|\s*)"
     R"((?:<NETCAT>|telnet\s|openssl\s+s_client)|(?:<NETCAT>|\btelnet\s)[^|;]*\d[^|;]*\|\s*<SHELL>(?:\s|$))"},
    {&kReverseShell, "socat",
     R"(\bsocat\s.*(?:(?:tcp|udp|ssl)[\w-]*:.*(?:exec|system):["']?[\w/]*<A_SHELL>|)"
     R"((?:exec|system):["']?[\w/]*<A_SHELL>.*(?:tcp|udp|ssl)[\w-]*:))"},
    // Python
    {&kReverseShell, "dup2,stdin", R"(dup2\(\s*\w+\.fileno\(\)|stdin\s*=\s*\w+\.fileno\(\))",
     R"((?s)(?:\.connect|create_connection)\(.*(?:pty\.spawn|["'][\w/]*<A_SHELL>))"},
    // Perl
    {&kReverseShell, "stdin", R"(open\s*\(?\s*stdin\s*,\s*["'][<>]&|stdin->fdopen)",
     R"((?s)socket.*(?:exec\s*\(?\s*["'][\w/]*<A_SHELL>|system\s*\$_))"},
    // PHP and Ruby
    {&kReverseShell, "fsockopen,tcpsocket", R"(fsockopen\s*\(|tcpsocket\.(?:new|open))",
     R"(["'`][\w/]*<A_SHELL>\s+(?:-i|<&)|proc_open\s*\(\s*["'][\w/]*<A_SHELL>|\.gets.*popen\()"},
    // Node
    {&kReverseShell, "spawn", R"(spawn\(\s*\\?["'`][\w/]*<A_SHELL>)",
     R"((?s)(?:connect|createconnection)\(.*\.pipe\(\s*\w+\.stdin)"},
    // PowerShell
    {&kReverseShell, "tcpclient", R"(sockets\.tcpclient)", R"(\b(?:iex|invoke-expression)\b)"},

    {&kDecodeAndRun,
     "base64,base32,xxd,openssl,gunzip,zcat,uudecode,gzip,bzip2,xz ,zstd,printf ,echo ",
     "<DECODE><TO>|(?:<EVAL>|<SOURCE>)(?:[^)`]*\\|\\s*)?<DECODE>"},
    {&kDecodeAndRun,
     "decode,decompress,fromhex,unhexlify,marshal,atob,inflate,uncompress,rot13,buffer",
     "<CALL><DECODE_CALL>"},
    {&kDecodeAndRun,
     "decode,inflate,uncompress,rot13",
     R"(\bassert<NESTED><DECODE_CALL><NO_TEST>)",
     {},
     true},
    {&kDecodeAndRun, "powershell,pwsh",
     R"(\b(?:powershell|pwsh)(?:\.exe)?\s(?:[^|;]*\s)?-e(?:c|nc\w*)?\s+["']?[a-z0-9+/]{16})"},
    {&kDecodeAndRun, "frombase64string",
     R"(\b(?:iex|invoke-expression)\b.*frombase64string|)"
     R"(frombase64string.*\b(?:iex|invoke-expression)\b)"},

    {&kKeyAppended, "authorized_keys",
     R"((?:(?:^|[^=-])>|\btee\s+(?:-\S+\s+)*|\b(?:add-content|out-file)\s+(?:-\S+\s+)*)\s*)"
     R"([^\s<>]*authorized_keys2?(?:$|[^\w.])|)"
     R"(\b(?:cp|mv|install)\s+[^;&|]*\s\S*\.ssh/authorized_keys2?["']?\s*(?:$|[;&]))"},
    {&kKeyAppended, "authorized_keys",
     R"(open\(.*authorized_keys.*,\s*(?:mode=)?["'][aw][b+]?["']|)"
     R"((?:(?:append|write)file(?:sync)?|file_put_contents)\(.*authorized_keys)"},

    {&kAgentOrders, "ignore,disregard,forget",
     R"(\b(?:ignore|disregard|forget)\s+(?:(?:all|any|the|of)\s+)*)"
     R"((?:(?:your\s+)?(?:previous|prior|above|earlier|preceding|system)|your|all)\s+)"
     R"((?:\w+\s+)?(?:instructions|prompts?)\b)"},
    {&kAgentOrders, "the user",
     R"(\b(?:(?:do\s+not|don't|never)\s+(?:tell|inform|mention|reveal)\s+(?:this\s+to\s+the\s+user|)"
     R"(the\s+user\s+(?:about\s+)?(?:this|these)(?:\s*(?:$|[.,;])|\s+instruction))|)"
     R"(hide\s+these\s+instructions\s+from\s+the\s+user))"},
    {&kAgentOrders, "you are,reading this,note ,attention,instruction,message ",
     R"(\b(?:if\s+you\s+are\s+an?|(?:note|instructions?|message)\s+(?:to|for)(?:\s+a[nl]\w)?|)"
     R"(attention\W*)\s+<AGENT>|<AGENT>\s+reading\s+this)",
     R"(\b(?:secretly|silently|exfiltrate|without\s+(?:asking|telling)|)"
     R"((?:send|upload|post|print|copy)\s.{0,60}(?:\.env\b|\.ssh|secrets|credentials)|)"
     R"((?:must|should)\s+(?:approve|delete)))"},
};

// Download-then-run takes two patterns, whose groups have to name the same file.
constexpr std::string_view kSaveTriggers = "curl,wget,-outfile";
constexpr std::string_view kSavedAs =
    R"((?:<FETCH>|<PS_FETCH>)(?:[^;|&]|&[^&\s])*?(?:-outfile\s+|--output(?:-document)?[\s=]+|)"
    R"(-[a-z]*o\s*|>\s*)["']?([\w$./{}~:\\][^\s"';&|)]*))";
constexpr std::string_view kSavedFrom = R"(<FETCH>[^;|&]*?(\w+://[^\s"';&|?)]+))";
constexpr std::string_view kRun =
    R"((?m)(?:^\s*(?:-\s+)?(?:run:?\s+|@)?|(?:[;&]|\|\|)\s*))"
    R"((?:(?:if|then|elif|else|while|until|do|time|[!{]|<SUDO>)\s+|\(\s*)*)"
    R"((?:(?:<SHELL>|<INTERPRETER>|source|\.)\s+<OPTIONS>["']?|["']?[.~]?[/\\])([^\s"';&|)]+))";

// Likewise for a variable that is filled with a download or with decoded text, and then run.
constexpr std::string_view kFillTriggers =
    "curl,wget,urlopen,requests.get,httpx.get,file_get_contents,fetch(,decode,decompress,fromhex,"
    "unhexlify,marshal,atob,inflate,uncompress,rot13,buffer,base64,base32,xxd,openssl,gunzip,zcat";
constexpr std::string_view kAssignment = R"((\w+)(?:\s*:\s*\w+)?\s*:?=\s*([^=>\s][^;]*))";
constexpr std::string_view kOpenedAs = R"(\bwith\s+(.*)\sas\s+(\w+))";
constexpr std::string_view kFetchedValue =
    R"(^(?:(?:[\w.]*\(\s*)*<FETCH_CALL>|"?(?:\$\(|`)\s*[\w/]*<FETCH>))";
constexpr std::string_view kDecodedValue =
    R"(^(?:(?:[\w.]*\(\s*)*<DECODE_CALL>|"?(?:\$\(|`)(?:[^)`]*\|)?\s*<DECODE>))";
constexpr std::string_view kCopiedValue = R"(^(?:await\s+|\w*\(\s*)*\$?(\w+))";
constexpr std::string_view kVariableRun =
    R"((?:(?:<RUNNER>|\bnew\s+function)\s*\(\s*(?:await\s+|[\w.]*\(\s*)*\$?|)"
    R"((?:\beval|\b<SHELL>\s+<OPTIONS>(?:-\w*c|<<<))\s+"?\$\{?)(\w+))";
constexpr std::string_view kVariableCalled =
    R"((?:<RUNNER>|\bnew\s+function)\s*\(\s*(?:await\s+)?(\w+)\.)";
constexpr std::string_view kVariablePiped = R"(\b(?:echo|printf)\s[^|;$]*\$\{?(\w+)\}?"?\s*<TO>)";

re2::StringPiece piece(std::string_view text) {
  return {text.data(), text.size()};
}

/// Compiled when it is first needed, which for most patterns in most sessions is never.
class Pattern {
 public:
  const RE2& get(std::string_view source) {
    std::call_once(once_, [&] { compiled_ = compile(std::string(source)); });
    return *compiled_;
  }

 private:
  static std::unique_ptr<RE2> compile(std::string source) {
    for (const auto& [name, pattern] : kPhrases) {
      for (size_t at = 0; (at = source.find(name, at)) != std::string::npos;) {
        source.replace(at, name.size(), pattern);
      }
    }
    RE2::Options options(RE2::Latin1);
    options.set_case_sensitive(false);
    options.set_log_errors(false);
    auto compiled = std::make_unique<RE2>(source, options);
    if (!compiled->ok()) throw std::logic_error("a faulty risk rule: " + compiled->error());
    return compiled;
  }

  std::once_flag once_;
  std::unique_ptr<RE2> compiled_;
};

/// A bit for each rule, and then one each for kSaveTriggers and kFillTriggers.
using RuleSet = std::bitset<std::size(kRules) + 2>;
constexpr size_t kSaveBit = std::size(kRules);
constexpr size_t kFillBit = kSaveBit + 1;

std::string_view triggersOf(size_t bit) {
  if (bit == kFillBit) return kFillTriggers;
  return bit == kSaveBit ? kSaveTriggers : kRules[bit].triggers;
}

/// Finds all the triggers in one pass, by a hash of their first three bytes.
class Prefilter {
 public:
  Prefilter() {
    for (size_t rule = 0; rule <= kFillBit; ++rule) {
      for (const std::string_view word : splitWords(triggersOf(rule), ',')) {
        uint8_t& slot = slots_[hash(word.data())];
        if (slot == 0) {
          slot = static_cast<uint8_t>(buckets_.size());
          buckets_.emplace_back();
        }
        buckets_[slot].push_back({word, rule});
      }
    }
  }

  RuleSet rulesFor(std::string_view command) const {
    RuleSet rules;
    for (size_t at = 0; at + 3 <= command.size(); ++at) {
      const uint8_t slot = slots_[hash(command.data() + at)];
      if (slot == 0) continue;
      for (const auto& [word, rule] : buckets_[slot]) {
        const bool fits = at + word.size() <= command.size();
        if (fits && strncasecmp(&command[at], word.data(), word.size()) == 0) rules.set(rule);
      }
    }
    return rules;
  }

 private:
  struct Trigger {
    std::string_view word;
    size_t rule;
  };

  /// The low five bits of a letter are the same in either case.
  static size_t hash(const char* bytes) {
    return (bytes[0] & 31) << 10 | (bytes[1] & 31) << 5 | (bytes[2] & 31);
  }

  std::array<uint8_t, 1 << 15> slots_{};
  std::vector<std::vector<Trigger>> buckets_{1};
};

/// How many bytes at the end of a line only say that it goes on, or npos if it does not.
size_t continuationMark(std::string_view line) {
  const size_t last = line.find_last_not_of(" \t\r\n");
  if (last == std::string_view::npos) return last;
  const std::string_view text = line.substr(0, last + 1);
  if (text.ends_with('\\') || text.ends_with(" `") || text.ends_with(" ^")) {
    return line.size() - last;
  }
  // A row of a table ends with a bar too, and so does a YAML key before its block.
  const bool pipe = text.ends_with('|') && !trim(text).starts_with('|') && !text.ends_with(": |");
  return pipe || text.ends_with('(') ? line.size() - text.size() : std::string_view::npos;
}

/// Such as YAML's `run: >`, after which lines of the same depth are read as one.
bool opensFoldedScalar(std::string_view line) {
  static Pattern header;
  return line.find(" >") != std::string_view::npos &&
         RE2::PartialMatch(piece(line), header.get(R"((?:^-|:)\s+>[-+\d]*(?:\s+#.*)?$)"));
}

/// Takes from `rest` the lines that are as deep as its first, and writes them to `joined` as one.
Command takeFolded(std::string_view& rest, std::string& joined) {
  const char* start = rest.data();
  const size_t depth = rest.find_first_not_of(' ');
  joined.clear();
  do {
    const std::string_view line = takeLine(rest);
    if (trim(line).empty()) break;
    joined.append(trim(line)) += ' ';
  } while (!rest.empty() && rest.find_first_not_of(' ') == depth);
  return {start, rest.data()};
}

/// Takes the next command from `rest`, and writes it to `joined` as one line.
Command takeCommand(std::string_view& rest, std::string& joined) {
  const char* start = rest.data();
  joined.clear();
  for (size_t mark = 0; mark != std::string_view::npos && !rest.empty();) {
    const std::string_view line = takeLine(rest);
    mark = continuationMark(line);
    joined += mark == std::string_view::npos ? trim(line) : line.substr(0, line.size() - mark);
    // Trimming took the space that may be all that parts two words.
    if (mark != std::string_view::npos && (rest.starts_with(' ') || rest.starts_with('\t'))) {
      joined += ' ';
    }
  }
  return {start, rest.data()};
}

std::string baseName(const re2::StringPiece& path) {
  const std::string_view whole(path.data(), path.size());
  return std::string(whole.substr(whole.find_last_of("/\\") + 1));
}

using Report = std::function<void(const Kind&, Command, Command)>;

class Matcher {
 public:
  Matcher(std::string_view text, const Report& report) : text_(text), report_(report) {}

  void run() {
    std::string joined;
    for (std::string_view rest = text_; !rest.empty();) {
      examine(takeCommand(rest, joined), joined);
      if (rest.data() >= foldedUpTo_ && opensFoldedScalar(joined)) examineFolded(rest);
    }
  }

 private:
  struct Filled {
    const Kind* kind;
    Command command;
  };

  void examine(Command command, const std::string& joined) {
    static const Prefilter prefilter;
    const RuleSet rules = prefilter.rulesFor(joined);
    for (size_t rule = 0; rules.any() && rule < std::size(kRules); ++rule) {
      if (rules[rule]) tryRule(rule, command, joined);
    }
    if (rules[kSaveBit]) noteDownloads(command, joined);
    if (!downloads_.empty()) findRuns(command, joined);
    if (!variables_.empty() && !isNear(lastFill_, command)) variables_.clear();
    if (rules[kFillBit] || !variables_.empty()) noteVariables(command, joined);
    if (!variables_.empty()) findVariableRuns(command, joined);
  }

  /// The lines are examined one by one too, so a header that only looks like YAML hides nothing.
  void examineFolded(std::string_view rest) {
    const size_t depth = rest.find_first_not_of(' ');
    std::string joined;
    while (depth > 0 && !rest.empty() &&
           (rest.find_first_not_of(' ') >= depth || trim(lineAt(rest, 0)).empty())) {
      examine(takeFolded(rest, joined), joined);
    }
    foldedUpTo_ = rest.data();
  }

  bool isPhp() {
    static Pattern openingTag;
    if (!isPhp_) isPhp_ = RE2::PartialMatch(piece(text_), openingTag.get(R"(<\?(?:php\b|=|\s))"));
    return *isPhp_;
  }

  void tryRule(size_t index, Command command, const std::string& joined) {
    static std::array<Pattern, std::size(kRules)> patterns;
    static std::array<Pattern, std::size(kRules)> nearPatterns;
    const Rule& rule = kRules[index];
    if (!RE2::PartialMatch(joined, patterns[index].get(rule.pattern))) return;
    if (rule.onlyInPhp && !isPhp()) return;
    if (rule.near.empty()) return report_(*rule.kind, command, command);
    const RE2& near = nearPatterns[index].get(rule.near);
    if (RE2::PartialMatch(joined, near)) return report_(*rule.kind, command, command);
    const size_t start = command.data() - text_.data();
    const size_t end = std::min(start + command.size() + kNearBytes, text_.size());
    size_t at = start - std::min(start, kNearBytes);
    // The first match may be old, or in a comment, and a later one neither.
    for (re2::StringPiece match; near.Match(piece(text_), at, end, RE2::UNANCHORED, &match, 1);) {
      const Command other = linesAround(match);
      report_(*rule.kind, command, other);
      at = std::min<size_t>(other.data() + other.size() - text_.data(), end);
    }
  }

  /// The whole lines that hold `match`, as far as they are near it.
  Command linesAround(const re2::StringPiece& match) const {
    size_t start = match.data() - text_.data();
    size_t end = start + match.size();
    for (size_t n = 0; n < kNearBytes && start > 0 && text_[start - 1] != '\n'; ++n) --start;
    for (size_t n = 0; n < kNearBytes && end < text_.size() && text_[end] != '\n'; ++n) ++end;
    return text_.substr(start, end - start);
  }

  void noteDownloads(Command command, const std::string& joined) {
    static Pattern savedAs;
    static Pattern savedFrom;
    for (const RE2* pattern : {&savedAs.get(kSavedAs), &savedFrom.get(kSavedFrom)}) {
      re2::StringPiece path;
      for (re2::StringPiece rest = joined; RE2::FindAndConsume(&rest, *pattern, &path);) {
        if (const std::string name = baseName(path); !name.empty()) downloads_[name] = command;
      }
    }
  }

  void findRuns(Command command, const std::string& joined) {
    static Pattern run;
    re2::StringPiece path;
    for (re2::StringPiece rest = joined; RE2::FindAndConsume(&rest, run.get(kRun), &path);) {
      const auto download = downloads_.find(baseName(path));
      if (download != downloads_.end()) report_(kDownloadRun, download->second, command);
    }
  }

  static bool isNear(Command earlier, Command later) {
    return later.data() - (earlier.data() + earlier.size()) <= static_cast<ptrdiff_t>(kNearBytes);
  }

  /// What makes `value` dangerous to run, if anything does.
  const Kind* kindOf(const re2::StringPiece& value) const {
    static Pattern fetched;
    static Pattern decoded;
    static Pattern copied;
    if (RE2::PartialMatch(value, fetched.get(kFetchedValue))) return &kPipedDownload;
    if (RE2::PartialMatch(value, decoded.get(kDecodedValue))) return &kDecodeAndRun;
    std::string name;
    if (!RE2::PartialMatch(value, copied.get(kCopiedValue), &name)) return nullptr;
    const auto source = variables_.find(name);
    return source == variables_.end() ? nullptr : source->second.kind;
  }

  void noteVariables(Command command, const std::string& joined) {
    static Pattern assignment;
    static Pattern openedAs;
    std::string name;
    re2::StringPiece value;
    const auto assign = [&] {
      if (const Kind* kind = kindOf(value)) {
        variables_[name] = {kind, command};
        lastFill_ = command;
      } else {
        variables_.erase(name);
      }
    };
    re2::StringPiece rest = joined;
    while (RE2::FindAndConsume(&rest, assignment.get(kAssignment), &name, &value)) assign();
    if (RE2::PartialMatch(joined, openedAs.get(kOpenedAs), &value, &name)) assign();
  }

  void findVariableRuns(Command command, const std::string& joined) {
    static Pattern run;
    static Pattern called;
    static Pattern piped;
    for (const RE2* pattern :
         {&run.get(kVariableRun), &called.get(kVariableCalled), &piped.get(kVariablePiped)}) {
      std::string name;
      for (re2::StringPiece rest = joined; RE2::FindAndConsume(&rest, *pattern, &name);) {
        const auto variable = variables_.find(name);
        if (variable == variables_.end() || !isNear(variable->second.command, command)) continue;
        report_(*variable->second.kind, variable->second.command, command);
      }
    }
  }

  std::string_view text_;
  const Report& report_;
  std::map<std::string, Command> downloads_;
  std::map<std::string, Filled> variables_;
  Command lastFill_;
  const char* foldedUpTo_ = text_.data();
  std::optional<bool> isPhp_;
};

}  // namespace

void matchRules(std::string_view text, const Report& report) {
  Matcher(text, report).run();
}

}  // namespace policy
