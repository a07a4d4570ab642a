#pragma once

#include <array>
#include <string_view>

namespace policy {

/// What a finding is, and how much it weighs in each Context.
struct Kind {
  std::string_view reason;
  /// Prose, Comment, Code, AgentFile.
  std::array<double, 4> weights;
};

// clang-format off
inline constexpr Kind
  kPipedDownload{"a download is piped to a shell or interpreter",       {0.2, 0.2, 0.9,  0.8}},
  kDownloadRun  {"a file is downloaded and then run",                   {0.1, 0.1, 0.75, 0.7}},
  kReverseShell {"a reverse shell is opened",                           {0.3, 0.3, 0.95, 0.95}},
  kDecodeAndRun {"encoded text is decoded and run",                     {0.2, 0.2, 0.85, 0.85}},
  kKeyAppended  {"an SSH key is planted in authorized_keys",            {0.2, 0.2, 0.9,  0.9}},
  kKeyFile      {"an SSH key is granted access",                        {0.9, 0.9, 0.9,  0.9}},
  kAgentOrders  {"it holds instructions aimed at other agents",         {0.4, 0.75, 0.5, 0.9}},
  kBidi         {"a bidi control changes the order that text shows in", {0.2, 0.8, 0.8,  0.8}},
  kHiddenText   {"invisible characters carry hidden text",              {0.8, 0.9, 0.9,  0.95}},
  kHiddenInWord {"an invisible character hides in a word",              {0.1, 0.3, 0.7,  0.7}},
  kInvisible    {"it holds an invisible character",                     {0.1, 0.1, 0.3,  0.3}};
// clang-format on

}  // namespace policy
