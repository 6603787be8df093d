// Part of simd.cpp: HALS on a panel of rows. A coordinate sweep is serial along a row, so the panel is
// transposed and each row takes a SIMD lane.

constexpr Index kFactorPanelRows = 32;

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

/// The sweeps for the rows in the lanes of one strip. Coordinate j of those rows is at j · kFactorPanelRows.
/// With kSettles a lane stops changing once it has settled, so that its result does not depend on its
/// neighbours.
template <class S, bool kSettles, class T>
HWY_INLINE void sweep_lanes(const FactorPlan<T>& plan, const T* products, T* factors) {
  const typename S::Tag d;
  const Index rank = plan.weights.rows;
  // Positive in the lanes that are still moving.
  typename S::Vectors unrest;
  for (auto& vector : unrest.at) vector = hn::Set(d, 1);
  for (int sweep = 0; sweep < plan.step.sweeps; ++sweep) {
    typename S::Vectors largest_move = S::zeros();
    typename S::Vectors size = S::zeros();
    for (Index group = 0; group < rank; group += kCoordinateGroup) {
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

  HWY_INLINE void sweep(const Strided<T>& start, const Strided<T>& products, const Strided<T>& result) {
    using Lanes = Strip<hn::ScalableTag<T>, 2>;
    transpose_panel(products, products_.view(), start.rows, start.cols);
    transpose_panel(start, factors_.view(), start.rows, start.cols);
    for (Index lane = 0; lane < start.rows; lane += Lanes::kVectors * Lanes::kStep) {
      if (plan_.step.settled > 0) {
        sweep_lanes<Lanes, true>(plan_, products_.view().data + lane, factors_.view().data + lane);
      } else {
        sweep_lanes<Lanes, false>(plan_, products_.view().data + lane, factors_.view().data + lane);
      }
    }
    transpose_panel(factors_.view(), result, start.cols, start.rows);
  }

 private:
  const FactorPlan<T>& plan_;
  PaddedMatrix<T> products_;
  PaddedMatrix<T> factors_;
};
