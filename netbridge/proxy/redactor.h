#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace netbridge::proxy {

/// What must not reach the sandbox, and what it gets in its place.
class Disguises {
 public:
  /// The key as it is, and in base64 at any offset.
  void addKey(const std::string& key, const std::string& standIn);
  /// `real` is printable ASCII, and not empty. It is found with any mix of the escapes that URLs,
  /// JSON and HTML have for what is no letter or digit.
  void add(std::string real, std::string shown);

  /// For bytes that nothing continues.
  std::string apply(std::string_view bytes) const;
  /// Appends the disguised front of `bytes`, as far as `settled` or the end of a key that begins
  /// before that. Returns how much it has used.
  size_t apply(std::string_view bytes, size_t settled, std::string& out) const;
  /// Up to where no later byte can complete a key.
  size_t settledPart(std::string_view bytes) const;

 private:
  struct Swap {
    struct Match {
      size_t start;
      size_t end;
    };

    /// The first at or after `from`. If there is none, it starts at npos.
    Match find(std::string_view bytes, size_t from) const;

    std::string real;
    std::string shown;
    /// The longest run of letters and digits in `real`, which no escape changes.
    size_t anchorStart = 0;
    size_t anchorSize = 0;
  };

  /// The longest first.
  std::vector<Swap> swaps_;
  bool areTokens_ = true;
};

/// Disguises a stream, however it is cut into pieces.
class Redactor {
 public:
  explicit Redactor(const Disguises& disguises) : disguises_(disguises) {}

  /// Returns what can go on now.
  std::string add(std::string_view bytes);
  /// Returns the rest, and begins a new stream.
  std::string finish();

 private:
  const Disguises& disguises_;
  std::string held_;
};

}  // namespace netbridge::proxy
