#pragma once

#include <cstdint>

#include "base/buffer.hpp"

namespace rankfold {

/// Rows of 8-bit pixels, top first.
struct Image {
  Index width = 0;
  Index height = 0;
  /// 1 for grey and 3 for colour.
  Index colors = 1;
  /// Whether each pixel ends with its opacity.
  bool has_alpha = false;
  Buffer<std::uint8_t> samples;

  [[nodiscard]] Index channels() const { return colors + (has_alpha ? 1 : 0); }
};

}  // namespace rankfold
