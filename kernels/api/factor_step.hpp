#pragma once

#include <cmath>
#include <limits>
#include <vector>

#include "api/block.hpp"
#include "base/small_matrix.hpp"

namespace rankfold {

/// What one sweep does to a row f of the factor, where p is its row of S · fixed and G is `gram`.
enum class UpdateRule {
  /// Exact non-negative coordinate descent, in order: f[j] = max(0, f[j] + (p - linear - G f)[j] / G(j, j)).
  /// A coordinate with G(j, j) = 0 keeps its value, so that a topic can come back to life.
  hals,
  /// Lee and Seung's: f = max(floor, f · p / (linear + G f)).
  multiplicative,
  /// The same for the KL loss, in at most one sweep, and for a sparse S. Each entry x of S counts as
  /// x / (f · its row of `fixed`) in p, and only the diagonal of G is read.
  multiplicative_kl,
};

/// One half-step of NMF for S ≈ F · fixedᵀ, with extrapolation. For each row:
///
///     f = `sweeps` sweeps, starting from `ahead`
///     ahead = f + momentum · (f - plain), but at least 0 for HALS and at least f for the other rules
///     plain = f
///
/// With no momentum, `plain` and `ahead` may be one block.
template <class T>
struct FactorStep {
  UpdateRule rule = UpdateRule::hals;
  BlockView<T> fixed;
  SmallMatrix gram;
  std::vector<double> linear;
  BlockView<T> plain;
  BlockView<T> ahead;
  double momentum = 0;
  int sweeps = 1;
  /// HALS: if positive, a row stops after a sweep that moved no f[j] · √G(j, j) by more than this share of
  /// their sum.
  double settled = 0;
  /// Multiplicative rules: a zero could never grow again.
  double floor = 0;
  /// Whether the result is wanted. For KL it takes a logarithm per entry, and on a GPU a wait.
  bool measures = true;

  /// The factor that add_product needs for this rule.
  [[nodiscard]] BlockView<T> kl_factor() const {
    return rule == UpdateRule::multiplicative_kl ? ahead : BlockView<T>();
  }

  /// This step for update_from_products. Given its products, KL's rule is the other multiplicative one.
  [[nodiscard]] FactorStep given_products() const {
    FactorStep step = *this;
    if (rule == UpdateRule::multiplicative_kl) step.rule = UpdateRule::multiplicative;
    return step;
  }

  /// 1 / G(j, j), or 0 for a coordinate that HALS leaves alone.
  [[nodiscard]] std::vector<T> step_sizes() const {
    std::vector<T> sizes(gram.rows());
    for (Index j = 0; j < gram.rows(); ++j) {
      sizes[j] = gram(j, j) > std::sqrt(std::numeric_limits<T>::min()) ? static_cast<T>(1 / gram(j, j)) : 0;
    }
    return sizes;
  }
};

/// The multiplicative rules add this to every divisor, and keep the KL loss's ratios between it and
/// kLargestRatio, so that a topic or a term that is all zero gives no NaN.
template <class T>
inline constexpr T kLeastDivisor = std::numeric_limits<T>::min();

template <class T>
inline constexpr T kLargestRatio = std::numeric_limits<T>::max() * std::numeric_limits<T>::epsilon();

}  // namespace rankfold
