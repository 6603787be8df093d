#pragma once

#include <cstdint>
#include <string_view>

namespace rankfold {

inline constexpr std::size_t kScanBlock = 64;

struct AsciiScan {
  std::size_t edges = 0;
  bool is_ascii = true;
};

/// Copies the text with its ASCII letters in lower case, and finds the start and end of each run of two or
/// more bytes that may belong to a word: an ASCII letter, digit or underscore, or any byte of another
/// character. With n = text.size() / kScanBlock + 1, `lowered` needs n blocks, the scratch `word_bits` n + 1
/// elements, and `edges` n + 1 blocks.
AsciiScan scan_ascii(std::string_view text, char* lowered, std::uint64_t* word_bits, std::uint32_t* edges);

}  // namespace rankfold
