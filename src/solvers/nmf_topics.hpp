// The sizes of NMF's topics, and new starts for those that have none.
#pragma once

#include <cmath>

#include "operators/blocks.hpp"
#include "solvers/nmf_objective.hpp"

namespace rankfold {

/// A topic's weight is the norm of its part of W H, or zero if that is only rounding
/// noise.
struct TopicSizes {
  std::vector<double> weights;
  std::vector<double> term_lengths;
};

template <class T>
TopicSizes topic_sizes(const NmfObjective<T>& objective, const Factors<T>& factors) {
  Backend<T>& backend = objective.backend();
  TopicSizes sizes{backend.signed_squares(factors.documents).positive,
                   backend.signed_squares(factors.terms).positive};
  const double noise = 32 * kEpsilon<T> * std::sqrt(objective.x().squared_norm());
  for (Index j = 0; j < factors.terms.cols; ++j) {
    sizes.term_lengths[j] = std::sqrt(sizes.term_lengths[j]);
    sizes.weights[j] = std::sqrt(sizes.weights[j]) * sizes.term_lengths[j];
    if (sizes.weights[j] <= noise || noise == 0) sizes.weights[j] = 0;
  }
  return sizes;
}

/// A copy in which each dead topic has a random half of the documents, and terms too faint to raise the loss.
/// Updates then turn it towards whatever the others leave unexplained.
template <class T>
Factors<T> reseeded(const NmfObjective<T>& objective, const Factors<T>& factors,
                    const std::vector<double>& weights, RandomStream& random) {
  Backend<T>& backend = objective.backend();
  const double length = std::pow(objective.x().squared_norm() / static_cast<double>(weights.size()), 0.25);
  Factors<T> copy;
  for (const Side side : kSides) {
    copy[side] = copy_of(backend, factors[side]);
    for (Index j = 0; j < std::ssize(weights); ++j) {
      if (weights[j] > 0) continue;
      const BlockView<T> column = copy[side].columns({j, j + 1});
      backend.fill_gaussian(random.next(), column);
      backend.scale_and_clamp(column,
                              {(side == Side::documents ? 1 : 1e-3) * length / std::sqrt(column.rows)});
    }
  }
  return copy;
}

}  // namespace rankfold
