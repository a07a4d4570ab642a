#include "policy/risk/rules.h"

#include <re2/re2.h>

#include <array>
#include <bitset>
#include <map>
#include <memory>
#include <mutex>
#include <stdexcept>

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
    {"<EVAL>", R"((?:\b(?:<SHELL>|<INTERPRETER>)\s+(?:-\S+\s+)*(?:-\w*[cer]|<<<)|\beval)\s*)"
               R"([\\"']*(?:\$\(|`)\s*)"},
    {"<SOURCE>", R"((?:\b(?:<SHELL>|<INTERPRETER>|source)|(?:^|[\s;&"'])\.)\s+(?:-\S+\s+)*)"
                 R"((?:<\s*)?<\(\s*)"},
    {"<SUDO>", R"((?:(?:/[\w/]*/)?(?:sudo|doas|env|exec|command|nohup|busybox)|\$\{?sudo\}?|)"
               R"(-[ug]\s+\w+|-[\w-]+|\w+=[^\s;&]*))"},
    {"<SHELL>", R"((?:(?:/[\w/]*/)?(?:(?:ba|da|z|k|a|c|tc|fi|pw)?sh|powershell)|\$\{?shell\}?))"},
    {"<INTERPRETER>", R"((?:/[\w/]*/)?(?:python[\d.]*|perl|ruby|node|php|lua))"},
    // With a script or a module of its own, the program takes the pipe as mere data.
    {"<SHELL_STDIN>", R"((?:\s+-[a-bd-z]+)*(?:\s+-[a-z]*s\b|<STDIN>))"},
    {"<STDIN>", R"((?:\s+-u)?(?:\s+(?:--?|/dev/stdin)(?:\s|$|["'])|\s*(?:$|[;&|"')`#>,\]]|\d>|)"
                R"(\\[n"])|\.(?:\s|$)))"},
    {"<A_SHELL>", R"((?:\b(?:ba|da|z|k|a)?sh\b|\bcmd(?:\.exe)?\b|\bpowershell\b))"},
    {"<NETCAT>", R"(\b(?:nc|ncat|netcat)(?:\.\w+)?\s)"},
    {"<CALL>", R"((?:(?:^|[^\w.])(?:exec|eval|assert|function)|\b(?:system|popen|shell_exec|)"
               R"(passthru|execsync|runin\w+context)|(?:window|globalthis)\.eval|)"
               R"((?:child_process\W*|cp)\.exec)\s*\(\s*(?:[\w.@$]+\s*\(\s*)*)"},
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
    {&kPipedDownload, "urlopen,requests.get,file_get_contents,fetch(",
     R"(<CALL>(?:await\s*\(?\s*)*<MODULE>(?:urlopen\(|requests\.get\(|fetch\(|)"
     R"(file_get_contents\(\s*["']http))"},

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
    {&kDecodeAndRun, "decode,decompress,fromhex,unhexlify,marshal,atob,inflate,uncompress,rot13",
     R"(<CALL><MODULE>(?:b(?:64|32|16|85)decode|a85decode|decodebytes|codecs\.decode|decompress|)"
     R"(fromhex|unhexlify|marshal\.loads|atob|base64_decode|decode_?(?:base)?64|gzinflate|gzdecode|)"
     R"(gzuncompress|str_rot13|inflatesync)\s*\()"},
    {&kDecodeAndRun, "buffer",
     R"(<CALL>(?:new\s+buffer|buffer\.from)\([^()]*,\s*\\?["'`](?:base64|hex))"},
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
    R"((?m)(?:^\s*(?:run\s|-\s|@)?|[;&]\s*)(?:<SUDO>\s+)*(?:(?:<SHELL>|<INTERPRETER>|source|\.)\s+)"
    R"((?:-\w+\s+)*["']?|["']?[.~]?[/\\])([^\s"';&|)]+))";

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

/// A bit for each rule, and then one for kSaveTriggers.
using RuleSet = std::bitset<std::size(kRules) + 1>;
constexpr size_t kSaveBit = std::size(kRules);

/// Finds all the triggers in one pass, by a hash of their first three bytes.
class Prefilter {
 public:
  Prefilter() {
    for (size_t rule = 0; rule <= kSaveBit; ++rule) {
      const std::string_view list = rule == kSaveBit ? kSaveTriggers : kRules[rule].triggers;
      for (const std::string_view word : splitWords(list, ',')) {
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
        const auto same = [](char byte, char lower) { return lowerAscii(byte) == lower; };
        if (std::ranges::equal(command.substr(at, word.size()), word, same)) rules.set(rule);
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

/// Takes the next command from `rest`, and writes it to `joined` as one line.
Command takeCommand(std::string_view& rest, std::string& joined) {
  const char* start = rest.data();
  joined.clear();
  for (size_t mark = 0; mark != std::string_view::npos && !rest.empty();) {
    const std::string_view line = rest.substr(0, std::min(rest.find('\n'), rest.size() - 1) + 1);
    rest.remove_prefix(line.size());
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
    static const Prefilter prefilter;
    std::string joined;
    for (std::string_view rest = text_; !rest.empty();) {
      const Command command = takeCommand(rest, joined);
      const RuleSet rules = prefilter.rulesFor(joined);
      for (size_t rule = 0; rules.any() && rule < std::size(kRules); ++rule) {
        if (rules[rule]) tryRule(rule, command, joined);
      }
      if (rules[kSaveBit]) noteDownloads(command, joined);
      if (!downloads_.empty()) findRuns(command, joined);
    }
  }

 private:
  void tryRule(size_t index, Command command, const std::string& joined) {
    static std::array<Pattern, std::size(kRules)> patterns;
    static std::array<Pattern, std::size(kRules)> nearPatterns;
    const Rule& rule = kRules[index];
    if (!RE2::PartialMatch(joined, patterns[index].get(rule.pattern))) return;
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

  std::string_view text_;
  const Report& report_;
  std::map<std::string, Command> downloads_;
};

}  // namespace

void matchRules(std::string_view text, const Report& report) {
  Matcher(text, report).run();
}

}  // namespace policy
