#include "text/ascii_scan.hpp"

#include <algorithm>
#include <array>
#include <bit>

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "text/ascii_scan.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace rankfold::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

bool scan_blocks(std::string_view text, char* lowered, std::uint64_t* word_bits) {
  const hn::CappedTag<std::int8_t, kScanBlock> d;
  const auto between = [&](auto bytes, char first, char last) HWY_ATTR {
    return hn::And(hn::Gt(bytes, hn::Set(d, first - 1)), hn::Lt(bytes, hn::Set(d, last + 1)));
  };
  auto seen = hn::Zero(d);
  std::array<char, kScanBlock> last_block{};
  for (std::size_t start = 0; start <= text.size(); start += kScanBlock) {
    const char* block = text.data() + start;
    if (start + kScanBlock > text.size()) {
      std::copy_n(block, text.size() - start, last_block.data());
      block = last_block.data();
    }
    std::uint64_t bits = 0;
    for (std::size_t at = 0; at < kScanBlock; at += hn::Lanes(d)) {
      const auto raw = hn::LoadU(d, reinterpret_cast<const std::int8_t*>(block + at));
      const auto bytes = hn::IfThenElse(between(raw, 'A', 'Z'), hn::Or(raw, hn::Set(d, 'a' - 'A')), raw);
      hn::StoreU(bytes, d, reinterpret_cast<std::int8_t*>(lowered + start + at));
      const auto in_word = hn::Or(hn::Or(between(bytes, 'a', 'z'), between(bytes, '0', '9')),
                                  hn::Or(hn::Eq(bytes, hn::Set(d, '_')), hn::Lt(bytes, hn::Zero(d))));
      std::uint64_t part = 0;
      hn::StoreMaskBits(d, in_word, reinterpret_cast<std::uint8_t*>(&part));
      bits |= part << at;
      seen = hn::Or(seen, raw);
    }
    word_bits[start / kScanBlock] = bits;
  }
  return hn::AllFalse(d, hn::Lt(seen, hn::Zero(d)));
}

AsciiScan scan_runs(std::string_view text, char* lowered, std::uint64_t* word_bits, std::uint32_t* edges) {
  AsciiScan scan{0, scan_blocks(text, lowered, word_bits)};
  const std::size_t blocks = text.size() / kScanBlock + 1;
  word_bits[blocks] = 0;
  std::uint64_t last_bit = 0;
  std::uint64_t last_kept = 0;
  for (std::size_t block = 0; block < blocks; ++block) {
    const std::uint64_t bits = word_bits[block];
    const std::uint64_t kept = bits & (bits << 1 | last_bit | bits >> 1 | word_bits[block + 1] << 63);
    std::uint64_t changes = kept ^ (kept << 1 | last_kept);
    last_bit = bits >> 63;
    last_kept = kept >> 63;
    // Most blocks need one round, so the loop is predictable. What it writes past their last edge is not
    // used.
    constexpr int kRound = 28;
    std::uint32_t* next = edges + scan.edges;
    scan.edges += std::popcount(changes);
    for (; changes != 0; next += kRound) {
#pragma GCC unroll 28
      for (int i = 0; i < kRound; ++i, changes &= changes - 1)
        next[i] = static_cast<std::uint32_t>(block * kScanBlock + std::countr_zero(changes));
    }
  }
  return scan;
}

}  // namespace
}  // namespace rankfold::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rankfold {

HWY_EXPORT(scan_runs);

AsciiScan scan_ascii(std::string_view text, char* lowered, std::uint64_t* word_bits, std::uint32_t* edges) {
  return HWY_DYNAMIC_DISPATCH(scan_runs)(text, lowered, word_bits, edges);
}

}  // namespace rankfold
#endif
