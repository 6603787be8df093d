#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <limits>
#include <string>

#include "base/error.hpp"

namespace rankfold {

/// Every count, offset and dimension. Only the column indices of a sparse matrix are narrower.
using Index = std::int64_t;
using ColumnIndex = std::int32_t;

inline constexpr Index kMaxDimension = std::numeric_limits<ColumnIndex>::max();

/// A run of consecutive rows, columns or entries.
struct Range {
  Index begin = 0;
  Index end = 0;

  [[nodiscard]] constexpr Index size() const { return end - begin; }
};

constexpr Index divide_up(Index value, Index divisor) { return (value + divisor - 1) / divisor; }

constexpr Index round_up(Index value, Index multiple) { return divide_up(value, multiple) * multiple; }

template <class T>
inline constexpr Index kBytes = sizeof(T);

template <class T>
inline constexpr double kEpsilon = std::numeric_limits<T>::epsilon();

inline Index checked_product(Index left, Index right) {
  Index product = 0;
  if (__builtin_mul_overflow(left, right, &product)) {
    throw Error(ErrorKind::out_of_memory, "an array of " + std::to_string(left) + " x " +
                                              std::to_string(right) + " is too large to address");
  }
  return product;
}

inline void check_dimensions(Index rows, Index cols) {
  if (rows >= 1 && cols >= 1 && rows <= kMaxDimension && cols <= kMaxDimension) return;
  throw Error(ErrorKind::invalid_input,
              "the matrix is " + std::to_string(rows) + " x " + std::to_string(cols) +
                  ", but each dimension must be between 1 and " + std::to_string(kMaxDimension));
}

/// Such as "1.5 GiB".
inline std::string describe_bytes(Index bytes) {
  constexpr std::array kUnits{"KiB", "MiB", "GiB", "TiB"};
  double amount = static_cast<double>(bytes) / 1024;
  std::size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < kUnits.size(); ++unit) amount /= 1024;
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%.1f %s", amount, kUnits[unit]);
  return text.data();
}

}  // namespace rankfold
