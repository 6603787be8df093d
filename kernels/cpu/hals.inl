// Part of simd.cpp: HALS on a panel of rows. A coordinate sweep is serial along a row, so the panel is
// transposed and each row takes a SIMD lane.

constexpr Index kFactorPanelRows = 32;

#if HWY_TARGET != HWY_SCALAR
/// Four elements from each of the places that are `step` apart.
template <class D>
HWY_INLINE hn::Vec<D> load_blocks(D d, const float* from, Index step) {
  if constexpr (kLanes<D> <= 4) {
    return hn::LoadU(d, from);
  } else {
    const hn::Half<D> half;
    return hn::Combine(d, load_blocks(half, from + kLanes<D> / 8 * step, step),
                       load_blocks(half, from, step));
  }
}

template <class D>
HWY_INLINE void store_blocks(hn::Vec<D> values, D d, float* to, Index step) {
  if constexpr (kLanes<D> <= 4) {
    hn::StoreU(values, d, to);
  } else {
    const hn::Half<D> half;
    store_blocks(hn::LowerHalf(half, values), half, to, step);
    store_blocks(hn::UpperHalf(half, values), half, to + kLanes<D> / 8 * step, step);
  }
}

/// Calls store(i, vector i of the result) for the transposes of the 4 x 4 squares in load(0) … load(3).
template <class D, class Load, class Store>
HWY_INLINE void transpose_blocks(D d, const Load& load, const Store& store) {
  const auto r0 = load(0);
  const auto r1 = load(1);
  const auto r2 = load(2);
  const auto r3 = load(3);
  const auto low02 = hn::InterleaveLower(d, r0, r2);
  const auto low13 = hn::InterleaveLower(d, r1, r3);
  const auto high02 = hn::InterleaveUpper(d, r0, r2);
  const auto high13 = hn::InterleaveUpper(d, r1, r3);
  store(0, hn::InterleaveLower(d, low02, low13));
  store(1, hn::InterleaveUpper(d, low02, low13));
  store(2, hn::InterleaveLower(d, high02, high13));
  store(3, hn::InterleaveUpper(d, high02, high13));
}

#endif

/// lanes(j, i) = rows(i, j), or with kBack the reverse, for whole vectors of rows and whole groups of
/// columns.
template <bool kBack, class T>
HWY_INLINE void transpose_panel(const Strided<T> rows, const Strided<T> lanes) {
#if HWY_TARGET != HWY_SCALAR
  if constexpr (std::is_same_v<T, float>) {
    const hn::ScalableTag<T> d;
    for (Index i = 0; i < rows.rows; i += kLanes<decltype(d)>) {
      for (Index j = 0; j < rows.cols; j += 4) {
        if constexpr (kBack) {
          transpose_blocks(
              d, [&](int n) HWY_ATTR { return hn::LoadU(d, lanes.row(j + n) + i); },
              [&](int n, auto values)
                  HWY_ATTR { store_blocks(values, d, rows.row(i + n) + j, 4 * rows.stride); });
        } else {
          transpose_blocks(
              d, [&](int n) HWY_ATTR { return load_blocks(d, rows.row(i + n) + j, 4 * rows.stride); },
              [&](int n, auto values) HWY_ATTR { hn::StoreU(values, d, lanes.row(j + n) + i); });
        }
      }
    }
    return;
  }
#endif
  for (Index i = 0; i < rows.rows; ++i) {
    for (Index j = 0; j < rows.cols; ++j) {
      (kBack ? rows.row(i)[j] : lanes.row(j)[i]) = kBack ? lanes.row(j)[i] : rows.row(i)[j];
    }
  }
}

/// The sweeps for the rows in the lanes of one strip. Coordinate j of those rows is at j · kFactorPanelRows.
/// With kSettles a lane stops changing once it has settled, so that its result does not depend on its
/// neighbours.
template <class S, bool kSettles, class T>
HWY_INLINE void sweep_lanes(const FactorPlan<T>& plan, const T* products, T* factors,
                            std::array<RowFetcher, 2>& next_panel) {
  const typename S::Tag d;
  const Index rank = plan.weights.rows;
  // Positive in the lanes that are still moving.
  typename S::Vectors unrest;
  for (auto& vector : unrest.at) vector = hn::Set(d, 1);
  for (int sweep = 0; sweep < plan.step.sweeps; ++sweep) {
    typename S::Vectors largest_move = S::zeros();
    typename S::Vectors size = S::zeros();
    for (Index group = 0; group < rank; group += kCoordinateGroup) {
      for (RowFetcher& fetcher : next_panel) fetcher.step();
      auto tile = multiply_tile<S, kCoordinateGroup>(plan.weights.row(group), plan.weights.stride, 1, factors,
                                                     kFactorPanelRows, rank);
#pragma GCC unroll 4
      for (int i = 0; i < kCoordinateGroup; ++i) {
        const Index j = group + i;
        typename S::Vectors pull = S::load(products + j * kFactorPanelRows);
        for (auto& vector : pull.at) vector = hn::Sub(vector, hn::Set(d, plan.linear[j]));
        S::add_scaled(plan.step_sizes[j], pull, tile[i]);
#pragma GCC unroll 4
        for (int earlier = 0; earlier < i; ++earlier)
          S::add_scaled(plan.new_weights.row(j)[earlier], tile[earlier], tile[i]);
        for (auto& vector : tile[i].at) vector = hn::Max(vector, hn::Zero(d));
        if constexpr (kSettles) {
          const typename S::Vectors before = S::load(factors + j * kFactorPanelRows);
          const auto length = hn::Set(d, std::sqrt(plan.diagonal[j]));
          for (int v = 0; v < S::kVectors && j < rank; ++v) {
            auto& value = tile[i].at[v];
            value = hn::IfThenElse(hn::Gt(unrest.at[v], hn::Zero(d)), value, before.at[v]);
            largest_move.at[v] =
                hn::Max(largest_move.at[v], hn::Mul(length, hn::Abs(hn::Sub(value, before.at[v]))));
            size.at[v] = hn::MulAdd(length, value, size.at[v]);
          }
        }
        S::store(tile[i], factors + j * kFactorPanelRows);
      }
    }
    if constexpr (kSettles) {
      S::add_scaled(static_cast<T>(-plan.step.settled), size, largest_move);
      unrest = largest_move;
      bool moving = false;
      for (const auto& vector : unrest.at) moving = moving || !hn::AllFalse(d, hn::Gt(vector, hn::Zero(d)));
      if (!moving) return;
    }
  }
}

/// Sweeps a panel's rows, with room for their transposes.
template <class T>
class HalsPanel {
 public:
  explicit HalsPanel(const FactorPlan<T>& plan)
      : plan_(plan),
        products_(plan.weights.rows, kFactorPanelRows),
        factors_(plan.weights.rows, kFactorPanelRows) {}

  HWY_INLINE void sweep(Range rows, const Strided<T>& products, const Strided<T>& result) {
    const Strided<T> start = unwrap(plan_.step.ahead).row_range(rows);
    const Range next{rows.end, rows.end + kFactorPanelRows};
    const Index steps = std::min(plan_.step.sweeps, 2) * divide_up(start.cols, kCoordinateGroup);
    std::array next_panel{RowFetcher(unwrap(plan_.step.ahead), next, steps),
                          RowFetcher(unwrap(plan_.step.plain), next, steps)};
    using Lanes = Strip<hn::ScalableTag<T>, 2>;
    transpose_panel<false>(products.row_range({0, start.rows}), products_.view());
    transpose_panel<false>(start, factors_.view());
    for (Index lane = 0; lane < start.rows; lane += Lanes::kVectors * Lanes::kStep) {
      if (plan_.step.settled > 0) {
        sweep_lanes<Lanes, true>(plan_, products_.view().data + lane, factors_.view().data + lane,
                                 next_panel);
      } else {
        sweep_lanes<Lanes, false>(plan_, products_.view().data + lane, factors_.view().data + lane,
                                  next_panel);
      }
    }
    transpose_panel<true>(result, factors_.view());
  }

 private:
  const FactorPlan<T>& plan_;
  PaddedMatrix<T> products_;
  PaddedMatrix<T> factors_;
};
