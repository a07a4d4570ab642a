#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace policy {

/// How the host spells the project. Left empty, no absolute path is accepted.
struct HostPaths {
  std::vector<std::string> roots;
  std::string home;

  /// What follows one of the roots in an absolute path, not yet normalised.
  std::optional<std::string> belowRoot(std::string_view absolute) const;
};

/// A path inside the project, with no empty, "." or ".." component and no NUL.
class RelativePath {
 public:
  static constexpr size_t kMaxLength = 4096;
  static constexpr size_t kMaxNameLength = 255;

  /// The project itself.
  RelativePath() = default;

  /// Settles ".." by spelling alone. Throws Refused for a path that is malformed or leads outside.
  static RelativePath parse(std::string_view text, const HostPaths& host = {});

  bool isRoot() const { return text_.empty(); }

  /// "." for the project itself.
  std::string_view text() const { return isRoot() ? "." : std::string_view(text_); }
  std::string_view name() const;
  std::vector<std::string_view> components() const;

  RelativePath parent() const;

  /// Throws Refused unless `name` is one ordinary component.
  RelativePath operator/(std::string_view name) const;

  /// Whether `other` is this path or lies below it.
  bool contains(const RelativePath& other) const;

  // NOLINTNEXTLINE(modernize-use-nullptr): it misreads the comparison's own 0.
  auto operator<=>(const RelativePath&) const = default;

 private:
  std::string text_;
};

/// The non-empty pieces of `text` between slashes.
std::vector<std::string_view> splitPath(std::string_view text);

}  // namespace policy
