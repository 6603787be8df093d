#pragma once

#include "solvers/svd.hpp"

namespace rankfold {

/// Non-negative factors from singular triplets, whose blocks it reuses (Boutsidis and Gallopoulos, 2008).
template <class T>
PerSide<Block<T>> nndsvd(Backend<T>& backend, Triplets<T> triplets) {
  const Index rank = std::ssize(triplets.values);
  const SignedSquares u = backend.signed_squares(triplets.vectors.documents);
  const SignedSquares v = backend.signed_squares(triplets.vectors.terms);
  PerSide<std::vector<double>> scales{std::vector<double>(rank), std::vector<double>(rank)};
  for (Index j = 0; j < rank; ++j) {
    // σ u vᵀ has two non-negative parts, u₊ v₊ᵀ and u₋ v₋ᵀ. Keep the heavier, with equally long factors.
    const bool positive = u.positive[j] * v.positive[j] >= u.negative[j] * v.negative[j];
    const double u_norm = std::sqrt(positive ? u.positive[j] : u.negative[j]);
    const double v_norm = std::sqrt(positive ? v.positive[j] : v.negative[j]);
    const bool is_noise =
        triplets.values[j] <= 32 * std::numeric_limits<T>::epsilon() * triplets.values.front();
    if (is_noise || u_norm * v_norm == 0) continue;
    const double length = (positive ? 1 : -1) * std::sqrt(triplets.values[j] * u_norm * v_norm);
    scales.documents[j] = length / u_norm;
    scales.terms[j] = length / v_norm;
  }
  for (const Side side : {Side::documents, Side::terms})
    backend.scale_and_clamp(triplets.vectors[side], scales[side]);
  return std::move(triplets.vectors);
}

}  // namespace rankfold
