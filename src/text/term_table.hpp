#pragma once

#include <tsl/robin_map.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <array>
#include <bit>
#include <cstring>
#include <string>

#include "base/string_list.hpp"

namespace rankfold {

static_assert(std::endian::native == std::endian::little);

/// A term's first twelve bytes, padded with zeros. For all but about one token in fifty that is the whole
/// term, so it can be hashed, compared and sorted as two integers.
struct [[gnu::packed, gnu::aligned(4)]] TermPrefix {
  static constexpr std::size_t kLength = 12;

  std::uint64_t head = 0;
  std::uint32_t tail = 0;

  /// Reads kLength bytes, however short the term is.
  static TermPrefix of_padded(std::string_view term) {
    static constexpr std::array<unsigned char, 2 * kLength> kOnesThenZeros{255, 255, 255, 255, 255, 255,
                                                                           255, 255, 255, 255, 255, 255};
    const TermPrefix bytes = read(term.data());
    const TermPrefix mask = read(kOnesThenZeros.data() + kLength - std::min(term.size(), kLength));
    return {bytes.head & mask.head, bytes.tail & mask.tail};
  }

  static TermPrefix of(std::string_view term) {
    std::array<char, kLength> bytes{};
    term.copy(bytes.data(), kLength);
    return read(bytes.data());
  }

  bool operator==(const TermPrefix& other) const { return ((head ^ other.head) | (tail ^ other.tail)) == 0; }

 private:
  static TermPrefix read(const void* bytes) {
    TermPrefix prefix;
    std::memcpy(&prefix, bytes, kLength);
    return prefix;
  }
};

/// Numbers terms in the order in which it first meets them.
class TermTable {
 public:
  /// The term must be padded as Tokenizer pads its tokens.
  std::uint32_t number_of(std::string_view term) {
    if (term.size() > TermPrefix::kLength) [[unlikely]] {
      const auto found = long_terms_.find(term);
      return found != long_terms_.end() ? found->second : add(long_terms_, std::string(term), term);
    }
    const TermPrefix prefix = TermPrefix::of_padded(term);
    const auto found = short_terms_.find(prefix);
    return found != short_terms_.end() ? found->second : add(short_terms_, prefix, term);
  }

  /// Saves the rehashing that growing to this size would need.
  void reserve(Index terms) { short_terms_.reserve(terms); }

  [[nodiscard]] Index size() const { return terms_.size(); }
  StringList take_terms() { return std::move(terms_); }

 private:
  struct Hash {
    using is_transparent = void;
    std::size_t operator()(const TermPrefix& prefix) const { return XXH3_64bits(&prefix, sizeof prefix); }
    std::size_t operator()(std::string_view term) const { return XXH3_64bits(term.data(), term.size()); }
  };

  template <class Map>
  [[gnu::noinline]] std::uint32_t add(Map& map, typename Map::key_type key, std::string_view term) {
    if (size() == kMaxDimension) throw Error(ErrorKind::invalid_input, "the corpus has more than 2^31 terms");
    const auto number = static_cast<std::uint32_t>(size());
    map.emplace(std::move(key), number);
    terms_.push_back(term);
    return number;
  }

  tsl::robin_map<TermPrefix, std::uint32_t, Hash> short_terms_;
  tsl::robin_map<std::string, std::uint32_t, Hash, std::equal_to<>> long_terms_;
  StringList terms_;
};

}  // namespace rankfold
