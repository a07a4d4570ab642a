#pragma once

// Tells a value that a generator drew from one that a person made up to stand for it.

#include <string>
#include <string_view>

namespace policy::secret {

/// Whether it says that it is a sample, or is blanked out.
bool isPlaceholder(std::string_view value);

/// Whether a program fills it in: ${NAME}, {{ name }}, <name>, %s and the like.
bool isTemplate(std::string_view value);

/// The bits that it takes to write the value, given its own alphabet. Repeats and runs such as
/// "1234" are free.
double entropyOf(std::string_view value);

/// The share of neighbouring characters that could be part of an English word: about 0.8 for an
/// identifier, 0.35 for random small letters, and 0.2 for Base64.
double wordinessOf(std::string_view value);

/// What is left once long words are taken out.
std::string withoutWords(std::string_view value);

}  // namespace policy::secret
