// Part of simd.cpp: products of tall blocks. BLAS packs its operands first, which for a block this narrow
// costs more than the product, and it has no float32 product with float64 sums.

constexpr int kDenseVectors = kHas32Registers ? 4 : 3;

template <class T>
void add_gram(const Strided<T>& narrow, const Strided<T>& wide, const Strided<double>& padded_sums) {
  constexpr Index kPanelRows = 64;
  const bool symmetric = narrow.data == wide.data && narrow.cols == wide.cols;
  for (Index top = 0; top < wide.rows; top += kPanelRows) {
    const Index height = std::min(kPanelRows, wide.rows - top);
    for_each_strip<T, kDenseVectors>(wide.cols, [&]<class S>(S /*strip*/, Index first) HWY_ATTR {
      constexpr Index kWidth = S::kVectors * S::kStep;
      const Index items = symmetric ? std::min(narrow.cols, first + kWidth) : narrow.cols;
      for (Index item = 0; item < items; item += S::kHeight) {
        const auto tile = multiply_tile<S, S::kHeight>(narrow.row(top) + item, 1, narrow.stride,
                                                       wide.row(top) + first, wide.stride, height);
        alignas(64) std::array<T, S::kHeight * kWidth> spilled;
        for (int i = 0; i < S::kHeight; ++i) S::store(tile[i], spilled.data() + i * kWidth);
        for (int i = 0; i < S::kHeight; ++i) {
          double* sums = padded_sums.row(item + i) + first;
#pragma omp simd
          for (Index j = 0; j < kWidth; ++j) sums[j] += spilled[i * kWidth + j];
        }
      }
    });
  }
}

/// padded_out = in · padded_weights.
template <class T>
HWY_INLINE void multiply_panel(const Strided<T> in, const Strided<T> padded_weights,
                               const Strided<T> padded_out) {
  for_each_strip<T, kDenseVectors>(padded_out.cols, [&]<class S>(S /*strip*/, Index first) HWY_ATTR {
    for (Index item = 0; item < in.rows; item += S::kHeight) {
      const auto tile = multiply_tile<S, S::kHeight>(in.row(item), in.stride, 1, padded_weights.data + first,
                                                     padded_weights.stride, in.cols);
      for (int i = 0; i < S::kHeight; ++i) S::store(tile[i], padded_out.row(item + i) + first);
    }
  });
}

template <class T>
void combine(const Strided<T>& in, const Strided<T>& padded_weights, const Strided<T>& out, Write mode) {
  constexpr Index kPanelRows = 16;
  // A panel is complete before any of it is written, because `out` may overlap `in`.
  PaddedMatrix<T> storage(kPanelRows, out.cols);
  const Strided<T> panel = storage.view();
  for (Index top = 0; top < in.rows; top += kPanelRows) {
    const Index height = std::min(kPanelRows, in.rows - top);
    multiply_panel(in.row_range({top, top + height}), padded_weights, panel);
    for_each_strip<T, kDenseVectors>(out.cols, [&]<class S>(S /*strip*/, Index first) HWY_ATTR {
      for (Index i = 0; i < height; ++i) {
        typename S::Vectors values = S::load(panel.row(i) + first);
        if (mode == Write::add) S::add(S::load(out.row(top + i) + first), values);
        S::store_leading(values, out.cols - first, out.row(top + i) + first);
      }
    });
  }
}
