#pragma once

namespace rankfold {

enum class Loss {
  /// ½ ‖X - W H‖².
  frobenius,
  /// The generalised Kullback-Leibler divergence, Σ x · log(x / fitted x) - x + fitted x.
  kl,
};

/// l1 · Σ f + ½ · l2 · Σ f² over a factor's entries.
struct Penalty {
  double l1 = 0;
  double l2 = 0;

  explicit operator bool() const { return l1 > 0 || l2 > 0; }
};

}  // namespace rankfold
