// Part of simd.cpp: the fused HALS update. A coordinate sweep is serial along a row, so a panel of rows is
// transposed and each row takes a SIMD lane. The panel's sparse product never leaves the cache.

constexpr Index kHalsPanelRows = 32;

/// to(j, i) = from(i, j), in whole squares of 4 x 4.
template <class T>
HWY_INLINE void transpose_panel(const Strided<T> from, const Strided<T> to, Index rows, Index cols) {
  for (Index i = 0; i < rows; i += 4) {
    for (Index j = 0; j < cols; j += 4) {
#if HWY_TARGET != HWY_SCALAR
      if constexpr (std::is_same_v<T, float>) {
        const hn::Full128<float> d;
        const auto r0 = hn::LoadU(d, from.row(i) + j);
        const auto r1 = hn::LoadU(d, from.row(i + 1) + j);
        const auto r2 = hn::LoadU(d, from.row(i + 2) + j);
        const auto r3 = hn::LoadU(d, from.row(i + 3) + j);
        const auto low02 = hn::InterleaveLower(d, r0, r2);
        const auto low13 = hn::InterleaveLower(d, r1, r3);
        const auto high02 = hn::InterleaveUpper(d, r0, r2);
        const auto high13 = hn::InterleaveUpper(d, r1, r3);
        hn::StoreU(hn::InterleaveLower(d, low02, low13), d, to.row(j) + i);
        hn::StoreU(hn::InterleaveUpper(d, low02, low13), d, to.row(j + 1) + i);
        hn::StoreU(hn::InterleaveLower(d, high02, high13), d, to.row(j + 2) + i);
        hn::StoreU(hn::InterleaveUpper(d, high02, high13), d, to.row(j + 3) + i);
        continue;
      }
#endif
      for (Index entry = 0; entry < 16; ++entry) {
        to.row(j + entry % 4)[i + entry / 4] = from.row(i + entry / 4)[j + entry % 4];
      }
    }
  }
}

/// The sweeps for the rows in the lanes of one strip. Coordinate j of those rows is at j · kHalsPanelRows.
template <class S, class T>
HWY_INLINE void sweep_lanes(const HalsPlan<T>& plan, const T* products, T* factors) {
  const Index rank = plan.fixed.cols;
  for (int sweep = 0; sweep < plan.sweeps; ++sweep) {
    for (Index group = 0; group < rank; group += kCoordinateGroup) {
      auto tile = multiply_tile<S, kCoordinateGroup>(plan.old_weights.row(group), plan.old_weights.stride, 1,
                                                     factors, kHalsPanelRows, rank);
#pragma GCC unroll 4
      for (int i = 0; i < kCoordinateGroup; ++i) {
        const Index j = group + i;
        S::add_scaled(plan.step_sizes[j], S::load(products + j * kHalsPanelRows), tile[i]);
#pragma GCC unroll 4
        for (int earlier = 0; earlier < i; ++earlier) {
          S::add_scaled(plan.new_weights.row(j)[earlier], tile[earlier], tile[i]);
        }
        for (auto& vector : tile[i].at) vector = hn::Max(vector, hn::Zero(typename S::Tag()));
        S::store(tile[i], factors + j * kHalsPanelRows);
      }
    }
  }
}

/// Writes a panel's new rows and their extrapolation, and returns its share of the cross term.
template <class T>
HWY_INLINE double finish_panel(const HalsPlan<T>& plan, Range rows, const Strided<T> products,
                               const Strided<T> updated) {
  const Index rank = plan.fixed.cols;
  const Strided<T> plain = plan.plain.row_range(rows);
  const Strided<T> ahead = plan.ahead.row_range(rows);
  double cross = 0;
  for_each_strip<T, kSparseVectors>(rank, [&]<class S>(S /*strip*/, Index first) HWY_ATTR {
    const typename S::Tag d;
    const auto momentum = hn::Set(d, plan.momentum);
    typename S::Vectors sums = S::zeros();
    for (Index i = 0; i < rows.size(); ++i) {
      const typename S::Vectors product = S::load(products.row(i) + first);
      const typename S::Vectors fresh = S::load(updated.row(i) + first);
      typename S::Vectors pushed = S::load(plain.row(i) + first);
      for (int v = 0; v < S::kVectors; ++v) {
        sums.at[v] = hn::MulAdd(product.at[v], fresh.at[v], sums.at[v]);
        pushed.at[v] =
            hn::Max(hn::MulAdd(momentum, hn::Sub(fresh.at[v], pushed.at[v]), fresh.at[v]), hn::Zero(d));
      }
      S::store_leading(fresh, rank - first, plain.row(i) + first);
      S::store_leading(pushed, rank - first, ahead.row(i) + first);
    }
    for (const auto& vector : sums.at) cross += hn::GetLane(hn::SumOfLanes(d, vector));
  });
  return cross;
}

template <class T>
double hals_update(const CsrView<T>& s, Range rows, const HalsPlan<T>& plan) {
  using Lanes = Strip<hn::ScalableTag<T>, 2>;
  const Index rank = plan.fixed.cols;
  // The padding of these stays zero, so it adds nothing to the cross term.
  PaddedMatrix<T> products(kHalsPanelRows, rank);
  PaddedMatrix<T> updated(kHalsPanelRows, rank);
  PaddedMatrix<T> lane_products(rank, kHalsPanelRows);
  PaddedMatrix<T> lane_factors(rank, kHalsPanelRows);
  double cross = 0;
  for (Index top = rows.begin; top < rows.end; top += kHalsPanelRows) {
    const Range panel{top, std::min(top + kHalsPanelRows, rows.end)};
    multiply(s, panel, plan.fixed, products.view());
    transpose_panel(products.view(), lane_products.view(), panel.size(), rank);
    transpose_panel(plan.ahead.row_range(panel), lane_factors.view(), panel.size(), rank);
    for (Index lane = 0; lane < panel.size(); lane += Lanes::kVectors * Lanes::kStep) {
      sweep_lanes<Lanes>(plan, lane_products.view().data + lane, lane_factors.view().data + lane);
    }
    transpose_panel(lane_factors.view(), updated.view(), rank, panel.size());
    cross += finish_panel(plan, panel, products.view(), updated.view());
  }
  return cross;
}
