#pragma once

#include "base/image.hpp"
#include "runtime/fit.hpp"

namespace rankfold {

struct Compression {
  Image image;
  /// Of the 8-bit result against the original, in decibels. Infinite if they are equal.
  double psnr = 0;
  /// The numbers in the factors, k · (width + height + 1), over the pixels.
  double storage_ratio = 0;
  bool converged = true;
};

/// Replaces each colour channel by its best approximation of this rank. The opacity stays as it is.
Compression compress(Device& device, const Image& original, const SvdRequest& request,
                     const Monitor& monitor);

}  // namespace rankfold
