#include "solvers/nmf_objective.hpp"

#include <numeric>

#include "operators/blocks.hpp"

namespace rankfold {
namespace {

/// Topics of text settle in about ten sweeps; only nearly parallel ones need many.
constexpr int kMostFinalSweeps = 5000;
/// The KL loss takes a fixed number of steps, because a test of the whole batch would tie its rows together.
constexpr int kFinalKlSteps = 100;

}  // namespace

template <class T>
NmfObjective<T>::NmfObjective(Backend<T>& backend, const StoredOperator<T>& x, Loss loss,
                              const PerSide<Penalty>& penalties)
    : backend_(backend), x_(x), loss_(loss), penalties_(penalties) {}

template <class T>
const Block<T>& NmfObjective<T>::ones(Side side) const {
  if (ones_[side].rows == 0) ones_[side] = constant_block<T>(backend_, x_.shape().size(side), 1, 1);
  return ones_[side];
}

template <class T>
FactorSummary NmfObjective<T>::summarize(Side side, const BlockView<T>& factor) const {
  const Index rank = factor.cols;
  const bool needs_gram = loss_ == Loss::frobenius || penalties_[side].l2 > 0;
  const bool needs_sums = loss_ == Loss::kl || penalties_[side].l1 > 0;
  return {needs_gram ? backend_.gram(factor, factor) : SmallMatrix(rank, rank),
          (needs_sums ? backend_.gram(ones(side), factor) : SmallMatrix(1, rank)).column_sums()};
}

template <class T>
double NmfObjective<T>::update(Side side, FactorStep<T> step, const FactorSummary& fixed) const {
  const Index rank = step.fixed.cols;
  const bool is_kl = loss_ == Loss::kl;
  step.gram = is_kl ? SmallMatrix(rank, rank) : fixed.gram;
  step.linear = is_kl ? fixed.sums : std::vector<double>(rank);
  for (Index j = 0; j < rank; ++j) {
    step.gram(j, j) += penalties_[side].l2;
    step.linear[j] += penalties_[side].l1;
  }
  const BlockView<T> plain = step.plain;
  const BlockView<T> ahead = step.ahead;
  double result = 0;
  x_.visit_shards(side, [&](const MatrixRows<T>& shard, Range rows) {
    step.plain = plain.row_range(rows);
    step.ahead = ahead.row_range(rows);
    result += backend_.update_factor(shard, step);
  });
  return result;
}

template <class T>
ObjectiveValue NmfObjective<T>::value(double update_result, const PerSide<FactorSummary>& summaries) const {
  const auto& [w, h] = summaries;
  ObjectiveValue result;
  // ‖X - W H‖² = ‖X‖² - 2 ⟨X, W H⟩ + ⟨Wᵀ W, H Hᵀ⟩, and Σ W H = ⟨W's column sums, H's row sums⟩.
  result.loss = loss_ == Loss::frobenius
                    ? (x_.squared_norm() + inner_product(w.gram, h.gram)) / 2 - update_result
                    : std::inner_product(w.sums.begin(), w.sums.end(), h.sums.begin(), update_result);
  for (const Side side : kSides) {
    for (Index j = 0; j < w.gram.rows(); ++j) {
      result.penalty += penalties_[side].l1 * summaries[side].sums[j] +
                        penalties_[side].l2 * summaries[side].gram(j, j) / 2;
    }
  }
  if (!std::isfinite(result.total())) throw Error(ErrorKind::internal, "NMF gave values that are not finite");
  result.loss = std::max(result.loss, 0.0);
  return result;
}

template <class T>
ObjectiveValue NmfObjective<T>::evaluate(const Factors<T>& factors) const {
  const PerSide<FactorSummary> summaries{summarize(Side::documents, factors.documents),
                                         summarize(Side::terms, factors.terms)};
  const FactorStep<T> standstill{.rule = loss_ == Loss::kl ? UpdateRule::multiplicative_kl : UpdateRule::hals,
                                 .fixed = factors.terms,
                                 .plain = factors.documents,
                                 .ahead = factors.documents,
                                 .sweeps = 0};
  return value(update(Side::documents, standstill, summaries.terms), summaries);
}

template <class T>
void NmfObjective<T>::solve_documents(const BlockView<T>& terms, const FactorSummary& fixed,
                                      const BlockView<T>& documents) const {
  FactorStep<T> step{.fixed = terms, .plain = documents, .ahead = documents};
  if (loss_ == Loss::frobenius) {
    backend_.scale_and_clamp(documents, std::vector<double>(documents.cols, 0));
    step.sweeps = kMostFinalSweeps;
    step.settled = std::max(8 * kEpsilon<T>, 1e-10);
    update(Side::documents, step, fixed);
    return;
  }
  // Any constant will do, because the first step scales each row to its document.
  const Block<T> ahead = constant_block<T>(backend_, documents.rows, documents.cols, 1);
  backend_.copy(ahead, documents);
  step = {.rule = UpdateRule::multiplicative_kl,
          .fixed = terms,
          .plain = documents,
          .ahead = ahead,
          .floor = std::sqrt(std::numeric_limits<T>::min()),
          .measures = false};
  for (int taken = 0; taken < kFinalKlSteps; ++taken) {
    // The last steps have no momentum, so that they undo any overshoot.
    step.momentum = taken < kFinalKlSteps - 10 ? taken / (taken + 3.0) : 0;
    if (taken + 1 == kFinalKlSteps) step.floor = 0;
    update(Side::documents, step, fixed);
  }
}

template <class T>
double NmfObjective<T>::matrix_sum() const {
  const Block<T> row_sums = backend_.allocate(x_.shape().documents, 1);
  x_.apply(Side::documents, ones(Side::terms), row_sums);
  return backend_.gram(ones(Side::documents), row_sums)(0, 0);
}

template class NmfObjective<float>;
template class NmfObjective<double>;

}  // namespace rankfold
