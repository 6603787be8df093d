// Part of simd.cpp: the fused NMF update. It takes a panel of rows at a time through the sparse product, the
// sweeps, the extrapolation and the loss's cross term, so that the product never leaves the cache.

/// Writes a panel's new rows and their extrapolation, and returns its share of the cross term.
template <class T>
HWY_INLINE double finish_panel(const FactorStep<T>& step, Range rows, const Strided<T> products,
                               const Strided<T> updated) {
  const Index rank = step.plain.cols;
  const Strided<T> plain = unwrap(step.plain).row_range(rows);
  const Strided<T> ahead = unwrap(step.ahead).row_range(rows);
  double cross = 0;
  for_each_strip<T, kSparseVectors>(rank, [&]<class S>(S /*strip*/, Index first) HWY_ATTR {
    const typename S::Tag d;
    const auto momentum = hn::Set(d, static_cast<T>(step.momentum));
    const auto least_share = hn::Set(d, step.rule == UpdateRule::hals ? 0 : 1);
    typename S::Vectors sums = S::zeros();
    for (Index i = 0; i < rows.size(); ++i) {
      const typename S::Vectors product = S::load(products.row(i) + first);
      const typename S::Vectors fresh = S::load(updated.row(i) + first);
      typename S::Vectors pushed = S::load(plain.row(i) + first);
      for (int v = 0; v < S::kVectors; ++v) {
        sums.at[v] = hn::MulAdd(product.at[v], fresh.at[v], sums.at[v]);
        pushed.at[v] = hn::Max(hn::MulAdd(momentum, hn::Sub(fresh.at[v], pushed.at[v]), fresh.at[v]),
                               hn::Mul(least_share, fresh.at[v]));
      }
      S::store_leading(fresh, rank - first, plain.row(i) + first);
      S::store_leading(pushed, rank - first, ahead.row(i) + first);
    }
    for (const auto& vector : sums.at) cross += hn::GetLane(hn::SumOfLanes(d, vector));
  });
  return cross;
}

template <class T>
double update_factor(const FactorPlan<T>& plan, Range rows) {
  const FactorStep<T>& step = plan.step;
  const bool is_kl = step.rule == UpdateRule::multiplicative_kl;
  // The padding of these stays zero, so it adds nothing to any sum.
  const Index height = std::min(kFactorPanelRows, rows.size());
  PaddedMatrix<T> products(height, step.plain.cols);
  PaddedMatrix<T> updated(height, step.plain.cols);
  PaddedMatrix<T> coupling(step.rule == UpdateRule::multiplicative ? height : 0, step.plain.cols);
  std::optional<HalsPanel<T>> hals;
  if (step.rule == UpdateRule::hals) hals.emplace(plan);
  KlProduct<T> kl(plan.s, unwrap(step.fixed), step.measures);
  double result = 0;
  for (Range panel{rows.begin, rows.begin}; panel.end < rows.end;) {
    panel = is_kl ? kl.panel_of({panel.end, rows.end})
                  : Range{panel.end, std::min(panel.end + kFactorPanelRows, rows.end)};
    const Strided<T> start = unwrap(step.ahead).row_range(panel);
    const Strided<T> factors = updated.view().row_range({0, panel.size()});
    if (step.rule != UpdateRule::hals || step.sweeps == 0) copy_panel(start, factors, panel.size());

    if (is_kl) {
      result += kl.compute(panel, factors, products.view());
    } else if (plan.products.data != nullptr) {
      copy_panel(plan.products.row_range(panel), products.view(), panel.size());
    } else {
      multiply(plan.s, panel, unwrap(step.fixed), products.view());
    }
    if (step.rule != UpdateRule::hals) {
      sweep_multiplicatively(plan, factors, products.view(), coupling.view());
    } else if (step.sweeps > 0) {
      hals->sweep(panel, products.view(), factors);
    }
    const double cross = finish_panel(step, panel, products.view(), factors);
    result += is_kl ? 0 : cross;
  }
  return result;
}
