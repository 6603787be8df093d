#include "solvers/nmf_exchange.hpp"

#include <cmath>
#include <numeric>

#include "operators/blocks.hpp"

namespace rankfold {
namespace {

/// A new topic gains more once the others have made room for it, so it need not quite match the old one.
constexpr double kShareToBeat = 0.9;

/// R with R Rᵀ = gram ^ power. Directions that are lost in rounding count as very short.
template <class T>
SmallMatrix root_of_power(Backend<T>& backend, const SmallMatrix& gram, double power) {
  SymmetricEigen eigen = backend.symmetric_eigen(gram);
  const double least = std::max(1e-6 * eigen.values.front(), std::numeric_limits<double>::min());
  for (Index j = 0; j < gram.cols(); ++j)
    eigen.vectors.scale_column(j, std::pow(std::max(eigen.values[j], least), power / 2));
  return std::move(eigen.vectors);
}

template <class T>
void normalize(Backend<T>& backend, const BlockView<T>& block) {
  std::vector<double> scales = backend.signed_squares(block).positive;
  for (double& scale : scales) scale = scale > 0 ? 1 / std::sqrt(scale) : 0;
  backend.scale_and_clamp(block, scales);
}

/// Topics of X - W H that grow from the terms with the highest scores. Their documents have unit length.
template <class T>
Factors<T> candidates_from(const NmfObjective<T>& objective, const Factors<T>& factors,
                           const std::vector<double>& scores) {
  Backend<T>& backend = objective.backend();
  std::vector<Index> seeds(scores.size());
  std::iota(seeds.begin(), seeds.end(), 0);
  std::ranges::partial_sort(seeds, seeds.begin() + kCandidateTopics, std::greater<>(),
                            [&](Index term) { return scores[term]; });
  Factors<T> candidates;
  for (const Side side : kSides)
    candidates[side] = allocate(backend, objective.x().shape(), side, kCandidateTopics);
  set_to_zero<T>(backend, candidates.terms);
  const T one = 1;
  for (Index j = 0; j < kCandidateTopics; ++j)
    backend.upload(&one, candidates.terms.row_range({seeds[j], seeds[j] + 1}).columns({j, j + 1}));

  for (const Side side : {Side::documents, Side::terms, Side::documents, Side::terms}) {
    // w = max(0, X h - W (H h)), and the same for h.
    const Side other = opposite(side);
    objective.x().apply(side, candidates[other], candidates[side]);
    backend.combine(factors[side], backend.gram(factors[other], candidates[other]) *= -1, candidates[side],
                    Write::add);
    side == Side::documents ? normalize<T>(backend, candidates[side])
                            : backend.scale_and_clamp(candidates[side], std::vector(kCandidateTopics, 1.0));
  }
  return candidates;
}

/// Pairs the best candidates with the topics whose loss the others could best make up for: a 1 in a
/// candidate's row names its topic. Least squares would lose ‖wⱼ‖² / (H Hᵀ)⁻¹ⱼⱼ.
SmallMatrix profitable_trades(const SmallMatrix& document_gram, SmallMatrix inverse,
                              const PerSide<SmallMatrix>& candidate_grams) {
  const Index rank = inverse.rows();
  SmallMatrix trades(kCandidateTopics, rank);
  std::vector<double> gains(kCandidateTopics);
  for (Index i = 0; i < kCandidateTopics; ++i) gains[i] = candidate_grams.terms(i, i);
  std::vector<Index> kept(rank);
  std::iota(kept.begin(), kept.end(), 0);
  const auto loss = [&](Index j) { return document_gram(j, j) / inverse(j, j); };
  while (std::ssize(kept) > rank / 2) {
    const Index best = std::ranges::max_element(gains) - gains.begin();
    const Index weakest = std::ranges::min(kept, {}, loss);
    if (gains[best] <= std::max(kShareToBeat * loss(weakest), 0.0)) break;
    trades(best, weakest) = 1;
    std::erase(kept, weakest);
    // What the new topic explains, no other candidate can gain again.
    for (Index i = 0; i < kCandidateTopics; ++i)
      gains[i] -= 2 * candidate_grams.documents(best, i) * candidate_grams.terms(best, i);
    const SmallMatrix row = inverse.part({weakest, weakest + 1}, {0, rank});
    inverse += (row.transposed() *= -1 / row(0, weakest)) * row;
  }
  return trades;
}

}  // namespace

template <class T>
std::vector<double> term_energies(Backend<T>& backend, const BlockView<T>& terms,
                                  const SmallMatrix& weights) {
  std::vector<double> energies(terms.rows);
  const Index height = std::min(terms.rows, divide_up(Index{1} << 18, weights.cols()));
  const Block<T> scratch = backend.allocate(height, weights.cols());
  DenseMatrix<T> host(height, weights.cols());
  for (Index top = 0; top < terms.rows; top += height) {
    const BlockView<T> product = scratch.row_range({0, std::min(height, terms.rows - top)});
    backend.combine(terms.row_range({top, top + product.rows}), weights, product, Write::replace);
    backend.download(product, host.data());
    parallel_ranges(product.rows, 256, [&](Range rows) {
      for (Index i = rows.begin; i < rows.end; ++i)
        energies[top + i] = std::transform_reduce(host.row(i), host.row(i) + host.cols(), host.row(i), T{0});
    });
  }
  return energies;
}

template <class T>
std::optional<Factors<T>> exchanged(const NmfObjective<T>& objective, const Factors<T>& factors,
                                    std::vector<double> svd_energies) {
  Backend<T>& backend = objective.backend();
  PerSide<SmallMatrix> grams;
  for (const Side side : kSides) grams[side] = backend.gram(factors[side], factors[side]);

  // A missing topic shows in terms of which the SVD explains much more than W H does.
  const std::vector<double> fitted =
      term_energies<T>(backend, factors.terms, root_of_power(backend, grams.documents, 1));
  std::ranges::transform(svd_energies, fitted, svd_energies.begin(), std::minus<>());
  const Factors<T> candidates = candidates_from(objective, factors, svd_energies);

  PerSide<SmallMatrix> candidate_grams;
  for (const Side side : kSides) candidate_grams[side] = backend.gram(candidates[side], candidates[side]);
  const SmallMatrix root = root_of_power(backend, grams.terms, -1);
  const SmallMatrix trades = profitable_trades(grams.documents, root * root.transposed(), candidate_grams);
  std::vector<double> stays = trades.column_sums();
  if (std::ranges::max(stays) == 0) return std::nullopt;
  for (double& weight : stays) weight = 1 - weight;
  Factors<T> copy;
  for (const Side side : kSides) {
    copy[side] = copy_of(backend, factors[side]);
    backend.scale_and_clamp(copy[side], stays);
    backend.combine(candidates[side], trades, copy[side], Write::add);
  }
  return copy;
}

template std::vector<double> term_energies(Backend<float>&, const BlockView<float>&, const SmallMatrix&);
template std::vector<double> term_energies(Backend<double>&, const BlockView<double>&, const SmallMatrix&);
template std::optional<Factors<float>> exchanged(const NmfObjective<float>&, const Factors<float>&,
                                                 std::vector<double>);
template std::optional<Factors<double>> exchanged(const NmfObjective<double>&, const Factors<double>&,
                                                  std::vector<double>);

}  // namespace rankfold
