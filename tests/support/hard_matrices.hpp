// Small matrices on which other solvers are known to go wrong.
#pragma once

#include "support/matrices.hpp"

namespace rankfold::test {

/// Irregular, 40 x 30, and made of three independent blocks.
inline SmallMatrix patterned() {
  SmallMatrix p(40, 30);
  for (Index i = 0; i < 40; ++i) {
    for (Index j = 0; j < 30; ++j)
      p(i, j) = (i + 2 * j) % 3 == 0 ? static_cast<double>((i * i + 3 * j * j + i * j + i) % 11) : 0;
  }
  return p;
}

/// Of non-negative rank 3. `size` multiplies each dimension.
inline Entries three_blocks(double scale, Index size) {
  return direct_sum({filled(4 * size, 3 * size, 3 * scale), filled(3 * size, 3 * size, 2 * scale),
                     filled(3 * size, 2 * size, scale)});
}

}  // namespace rankfold::test
