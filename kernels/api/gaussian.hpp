#pragma once

#include <Random123/philox.h>

#include <cmath>
#include <cstdint>

#include "base/sizes.hpp"

namespace rankfold {

/// Names one infinite matrix of standard normal numbers.
struct RandomStream {
  std::uint64_t seed = 0;
  std::uint32_t draw = 0;
  /// The row of that matrix at which a block begins.
  Index first_row = 0;

  /// This stream, after which the object moves on to a fresh one.
  RandomStream next() { return {seed, draw++}; }
};

inline constexpr Index kGaussianGroup = 4;

/// Writes the entries of `row` in columns 4 · group … 4 · group + 3, as far as they are below `cols`. They
/// depend on nothing but their position, so every back end, precision and thread count draws the same sketch.
template <class T>
R123_CUDA_DEVICE void write_gaussian_group(RandomStream stream, Index row, Index group, Index cols,
                                           T* entries) {
  row += stream.first_row;
  const philox4x32_ctr_t counter = {{static_cast<std::uint32_t>(row), static_cast<std::uint32_t>(row >> 32),
                                     static_cast<std::uint32_t>(group), stream.draw}};
  const philox4x32_key_t key = {
      {static_cast<std::uint32_t>(stream.seed), static_cast<std::uint32_t>(stream.seed >> 32)}};
  const philox4x32_ctr_t bits = philox4x32(counter, key);
  for (Index pair = 0; pair < kGaussianGroup; pair += 2) {
    // Box and Muller's transform. The first uniform number is never zero.
    const float radius = sqrtf(-2 * logf(static_cast<float>((bits.v[pair] >> 8) + 1) * 0x1p-24F));
    const float angle = static_cast<float>(bits.v[pair + 1] >> 8) * (6.2831853F * 0x1p-24F);
    const float cosine = cosf(angle);
    const float sine = sinf(angle);
    const Index col = group * kGaussianGroup + pair;
    if (col < cols) entries[col] = radius * cosine;
    if (col + 1 < cols) entries[col + 1] = radius * sine;
  }
}

}  // namespace rankfold
