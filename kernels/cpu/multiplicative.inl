// Part of simd.cpp: the multiplicative updates on a panel of rows.

/// The KL rule's sparse product, in three passes over entries that stay in the cache: their fitted values,
/// the ratios to those, and the gather.
template <class T>
class KlProduct {
 public:
  KlProduct(const CsrView<T>& s, const Strided<T>& fixed, bool measures)
      : s_(s), fixed_(fixed), measures_(measures) {}

  /// The first of these rows that make a panel, which ends once it holds a few hundred entries.
  [[nodiscard]] HWY_INLINE Range panel_of(Range rows) const {
    constexpr Index kPanelEntries = 512;
    Index end = std::min(rows.begin + kFactorPanelRows, rows.end);
    while (s_.offsets[end - 1] - s_.offsets[rows.begin] >= kPanelEntries) --end;
    return {rows.begin, end};
  }

  /// Returns the rows' part of the loss. The padding of `factors` must be zero.
  HWY_INLINE double compute(Range rows, const Strided<T>& factors, const Strided<T>& products) {
    const Index first = s_.offsets[rows.begin];
    for (Index i = 0; i <= rows.size(); ++i) offsets_[i] = s_.offsets[rows.begin + i] - first;
    const Index count = offsets_[rows.size()];
    const Index padded = round_up(count, PaddedMatrix<T>::kPadding);
    ratios_.assign(padded, kLeastDivisor<T>);
    const CsrView<T> ratios{rows.size(), s_.cols, offsets_.data(), s_.columns + first, ratios_.data()};
    add_fitted_values(ratios, factors);
    const double loss = divide(s_.values + first, count);
    multiply(ratios, {0, rows.size()}, fixed_, products);
    return loss;
  }

 private:
  HWY_INLINE void add_fitted_values(const CsrView<T> panel, const Strided<T> factors) {
    const Strided<T> fixed = fixed_;
    T* fitted = ratios_.data();
    for_each_strip<T, kSparseVectors>(fixed.cols, [&]<class S>(S /*strip*/, Index first) HWY_ATTR {
      const typename S::Tag d;
      constexpr int kLast = S::kVectors - 1;
      const auto inside = hn::FirstN(d, std::min(fixed.cols - first - kLast * S::kStep, S::kStep));
      for (Index i = 0; i < panel.rows; ++i) {
        const typename S::Vectors own = S::load(factors.row(i) + first);
        for (Index at = panel.offsets[i]; at < panel.offsets[i + 1]; ++at) {
          const typename S::Vectors other = S::load(fixed.row(panel.columns[at]) + first);
          auto sum = hn::IfThenElseZero(inside, hn::Mul(own.at[kLast], other.at[kLast]));
          for (int v = 0; v < kLast; ++v) sum = hn::MulAdd(own.at[v], other.at[v], sum);
          fitted[at] += hn::GetLane(hn::SumOfLanes(d, sum));
        }
      }
    });
  }

  /// Replaces the fitted values by the ratios.
  HWY_INLINE double divide(const T* values, Index count) {
    const hn::ScalableTag<T> d;
    constexpr Index kStep = kLanes<decltype(d)>;
    std::array<T, kStep> last{};
    auto sums = hn::Zero(d);
    double loss = 0;
    for (Index at = 0; at < count; at += kStep) {
      // The matrix may be the caller's, with nothing readable after it.
      if (at + kStep > count) std::copy(values + at, values + count, last.begin());
      const auto value = hn::LoadU(d, at + kStep > count ? last.data() : values + at);
      const auto ratio = hn::Clamp(hn::Div(value, hn::LoadU(d, ratios_.data() + at)),
                                   hn::Set(d, kLeastDivisor<T>), hn::Set(d, kLargestRatio<T>));
      hn::StoreU(ratio, d, ratios_.data() + at);
      if (!measures_) continue;
      sums = hn::MulAdd(value, hn::Sub(hn::Log(d, ratio), hn::Set(d, 1)), sums);
      if (at + kStep >= count || at / kStep % 16 == 15) {
        loss += hn::GetLane(hn::SumOfLanes(d, sums));
        sums = hn::Zero(d);
      }
    }
    return loss;
  }

  CsrView<T> s_;
  Strided<T> fixed_;
  bool measures_;
  std::array<Index, kFactorPanelRows + 1> offsets_{};
  std::vector<T> ratios_;
};

template <class T>
void add_kl_product(const CsrView<T>& s, Range rows, const Strided<T>& in, const Strided<T>& factor,
                    const Strided<T>& out) {
  PaddedMatrix<T> padded_factor(kFactorPanelRows, in.cols);
  PaddedMatrix<T> products(kFactorPanelRows, in.cols);
  KlProduct<T> kl(s, in, false);
  for (Range panel{rows.begin, rows.begin}; panel.end < rows.end;) {
    panel = kl.panel_of({panel.end, rows.end});
    copy_panel(factor.row_range(panel), padded_factor.view(), panel.size());
    kl.compute(panel, padded_factor.view(), products.view());
    for (Index i = 0; i < panel.size(); ++i) {
      T* sums = out.row(panel.begin - rows.begin + i);
      std::transform(sums, sums + in.cols, products.view().row(i), sums, std::plus<>());
    }
  }
}

/// The sweeps, in place. `coupling` is scratch of the same shape.
template <class T>
HWY_INLINE void sweep_multiplicatively(const FactorPlan<T>& plan, const Strided<T> factors,
                                       const Strided<T> products, const Strided<T> coupling) {
  const bool is_kl = plan.step.rule == UpdateRule::multiplicative_kl;
  for (int sweep = 0; sweep < plan.step.sweeps; ++sweep) {
    if (!is_kl) multiply_panel(factors, plan.weights, coupling);
    for_each_strip<T, kSparseVectors>(factors.cols, [&]<class S>(S /*strip*/, Index first) HWY_ATTR {
      const auto floor = hn::Set(typename S::Tag(), static_cast<T>(plan.step.floor));
      const auto least = hn::Set(typename S::Tag(), kLeastDivisor<T>);
      const typename S::Vectors linear = S::load(plan.linear + first);
      const typename S::Vectors diagonal = S::load(plan.diagonal + first);
      for (Index i = 0; i < factors.rows; ++i) {
        typename S::Vectors factor = S::load(factors.row(i) + first);
        const typename S::Vectors product = S::load(products.row(i) + first);
        const typename S::Vectors coupled = is_kl ? factor : S::load(coupling.row(i) + first);
        for (int v = 0; v < S::kVectors; ++v) {
          const auto fitted = is_kl ? hn::Mul(diagonal.at[v], coupled.at[v]) : coupled.at[v];
          const auto divisor = hn::Add(hn::Add(linear.at[v], least), fitted);
          factor.at[v] = hn::Max(hn::Div(hn::Mul(factor.at[v], product.at[v]), divisor), floor);
        }
        S::store_leading(factor, factors.cols - first, factors.row(i) + first);
      }
    });
  }
}
