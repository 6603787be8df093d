#pragma once

#include "base/monitor.hpp"
#include "operators/operator.hpp"

namespace rankfold {

enum class SvdSolver { lanczos, randomized };

struct SvdOptions {
  Index rank = 0;
  SvdSolver solver = SvdSolver::lanczos;
  /// Bounds each of SvdResult::residuals.
  double tolerance = 1e-3;
  std::uint64_t seed = 0;
  /// Lanczos: passes over the matrix, or 0 for a limit that only a stalled solve reaches.
  Index max_iterations = 0;
  /// Lanczos: vectors per pass, or 0 for the back end's choice.
  Index block_width = 0;
  /// Randomized: columns of the sketch beyond the rank.
  Index oversamples = 10;
  /// Randomized.
  Index power_iterations = 5;
};

/// X ≈ vectors.documents · diag(values) · vectors.termsᵀ, with the values descending.
template <class T>
struct Triplets {
  PerSide<Block<T>> vectors;
  std::vector<double> values;
};

template <class T>
struct SvdResult {
  Triplets<T> triplets;
  /// max(‖X v - σ u‖, ‖Xᵀ u - σ v‖) / σ in float64, or the same over σ₁ where σ is zero to working precision.
  std::vector<double> residuals;
  Index iterations = 0;
  /// Whether every residual meets the tolerance and no value can have been missed.
  bool converged = false;
  /// Whether T, and not the number of iterations, is what limits this result.
  bool limited_by_precision = false;
};

template <class T>
Workload svd_workload(const Backend<T>& backend, const Shape& shape, const SvdOptions& options);

template <class T>
SvdResult<T> truncated_svd(Backend<T>& backend, const Operator<T>& x, const SvdOptions& options,
                           const Monitor& monitor);

/// Judges the triplets by their true residuals, and sets to zero the values that are only rounding noise.
template <class T>
SvdResult<T> certify(Backend<T>& backend, const Operator<T>& x, Triplets<T> triplets, double tolerance);

/// Lanczos triplets to about options.tolerance, without the checks: a start for another solver.
template <class T>
Triplets<T> rough_svd(Backend<T>& backend, const Operator<T>& x, const SvdOptions& options,
                      const Monitor& monitor);

}  // namespace rankfold
