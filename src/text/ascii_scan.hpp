#pragma once

#include <cstdint>
#include <string_view>

namespace rankfold {

inline constexpr std::size_t kScanBlock = 64;

/// Copies the text with its ASCII letters in lower case, and sets a bit for each byte that may belong to a
/// word: an ASCII letter, digit or underscore, or any byte of another character. It fills
/// text.size() / kScanBlock + 1 blocks of both outputs, and returns whether the text is all ASCII.
bool scan_ascii(std::string_view text, char* lowered, std::uint64_t* word_bits);

}  // namespace rankfold
