#include "policy/spare_name.h"

#include <fmt/core.h>

namespace policy {
namespace {

constexpr std::string_view kStart = kSpareNames.substr(0, kSpareNames.find('*'));
constexpr std::string_view kEnd = kSpareNames.substr(kStart.size() + 1);

}  // namespace

std::string spareName(uint64_t number) {
  return fmt::format("{}{:016x}{}", kStart, number, kEnd);
}

bool isSpareName(std::string_view name) {
  return name.starts_with(kStart) && name.ends_with(kEnd);
}

}  // namespace policy
