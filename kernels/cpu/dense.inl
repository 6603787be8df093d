// Part of simd.cpp: products of tall blocks. BLAS packs its operands first, which for a block this narrow
// costs more than the product, and it has no float32 product with float64 sums.

constexpr int kDenseVectors = kHas32Registers ? 4 : 3;

/// padded_sums += narrowᵀ · wide for one panel's rows, and these columns of each. It steps the fetcher once
/// for each tile.
template <class T>
HWY_INLINE void add_panel_gram(const Strided<T> narrow, Range items, const Strided<T> wide, Index left,
                               const Strided<double> padded_sums, RowFetcher& next_panel) {
  for_each_strip<T, kDenseVectors>(wide.cols - left, [&]<class S>(S /*strip*/, Index first) HWY_ATTR {
    constexpr Index kWidth = S::kVectors * S::kStep;
    for (Index item = items.begin; item < items.end; item += S::kHeight) {
      next_panel.step();
      const auto tile = multiply_tile<S, S::kHeight>(narrow.data + item, 1, narrow.stride,
                                                     wide.data + left + first, wide.stride, wide.rows);
      alignas(64) std::array<T, S::kHeight * kWidth> spilled;
      for (int i = 0; i < S::kHeight; ++i) S::store(tile[i], spilled.data() + i * kWidth);
      for (int i = 0; i < S::kHeight; ++i) {
        double* sums = padded_sums.row(item + i) + left + first;
#pragma omp simd
        for (Index j = 0; j < kWidth; ++j) sums[j] += spilled[i * kWidth + j];
      }
    }
  });
}

template <class T>
void add_gram(const Strided<T>& narrow, const Strided<T>& wide, const Strided<double>& padded_sums) {
  constexpr Index kPanelRows = 96;
  constexpr Index kStep = kLanes<hn::ScalableTag<T>>;
  const bool symmetric = narrow.data == wide.data && narrow.cols == wide.cols;
  // Below the diagonal nothing is needed, so each band of items starts at its own columns.
  const Index band = symmetric ? PaddedMatrix<T>::kPadding : narrow.cols;
  const Index tiles =
      divide_up(narrow.cols, symmetric ? 8 : 4) * std::max<Index>(wide.cols / (kDenseVectors * kStep), 1);
  for (Index top = 0; top < wide.rows; top += kPanelRows) {
    const Range rows{top, std::min(top + kPanelRows, wide.rows)};
    RowFetcher next_panel(wide, {rows.end, rows.end + kPanelRows}, tiles);
    for (Index item = 0; item < narrow.cols; item += band) {
      add_panel_gram(narrow.row_range(rows), {item, std::min(item + band, narrow.cols)}, wide.row_range(rows),
                     item, padded_sums, next_panel);
    }
  }
}

template <class T>
void copy(const Strided<T>& from, const Strided<T>& to) {
  for (Index top = 0; top < to.rows && to.cols > 0; top += 32) {
    const Range rows{top, std::min(top + 32, to.rows)};
    copy_panel(from.row_range(rows), to.row_range(rows), rows.size());
  }
}

/// padded_out = in · padded_weights.
template <class T>
HWY_INLINE void multiply_panel(const Strided<T> in, const Strided<T> padded_weights,
                               const Strided<T> padded_out, RowFetcher* next_panel = nullptr) {
  for_each_strip<T, kDenseVectors>(padded_out.cols, [&]<class S>(S /*strip*/, Index first) HWY_ATTR {
    for (Index item = 0; item < in.rows; item += S::kHeight) {
      if (next_panel != nullptr) next_panel->step();
      const auto tile = multiply_tile<S, S::kHeight>(in.row(item), in.stride, 1, padded_weights.data + first,
                                                     padded_weights.stride, in.cols);
      for (int i = 0; i < S::kHeight; ++i) S::store(tile[i], padded_out.row(item + i) + first);
    }
  });
}

template <class T>
void combine(const Strided<T>& in, const Strided<T>& padded_weights, const Strided<T>& out, Write mode) {
  constexpr Index kPanelRows = 32;
  // A panel is complete before any of it is written, because `out` may overlap `in`.
  PaddedMatrix<T> storage(kPanelRows, out.cols);
  const Strided<T> panel = storage.view();
  for (Index top = 0; top < in.rows; top += kPanelRows) {
    const Index height = std::min(kPanelRows, in.rows - top);
    RowFetcher next_panel(in, {top + height, top + height + kPanelRows}, kPanelRows / 8);
    multiply_panel(in.row_range({top, top + height}), padded_weights, panel, &next_panel);
    for_each_strip<T, kDenseVectors>(out.cols, [&]<class S>(S /*strip*/, Index first) HWY_ATTR {
      for (Index i = 0; i < height; ++i) {
        typename S::Vectors values = S::load(panel.row(i) + first);
        if (mode == Write::add) S::add(S::load(out.row(top + i) + first), values);
        S::store_leading(values, out.cols - first, out.row(top + i) + first);
      }
    });
  }
}
