#pragma once

#include "base/monitor.hpp"
#include "operators/operator.hpp"

namespace rankfold {

struct NmfOptions {
  Index rank = 0;
  /// Stops when three iterations together gain less than this share of the explained part of ‖X‖², or of the
  /// unexplained part if that is smaller.
  double tolerance = 2e-5;
  Index max_iterations = 1000;
  std::uint64_t seed = 0;
  /// Of the SVD that gives the start.
  Index block_width = 0;
  /// Whether to stop as soon as the result is limited_by_precision, because a float64 solve will follow.
  bool stop_when_limited = false;
};

/// X ≈ factors.documents · factors.termsᵀ. Topics come heaviest first, and their term vectors have unit
/// length.
template <class T>
struct NmfResult {
  PerSide<Block<T>> factors;
  /// ‖X - W H‖².
  double squared_error = 0;
  /// Topics that are all zero. They come last.
  Index dead_topics = 0;
  Index iterations = 0;
  bool converged = false;
  /// Whether the fit is so close that the rounding errors of T blur what is left.
  bool limited_by_precision = false;
};

template <class T>
Workload nmf_workload(const Backend<T>& backend, const Shape& shape, const NmfOptions& options);

template <class T>
NmfResult<T> nmf(Backend<T>& backend, const Operator<T>& x, const NmfOptions& options,
                 const Monitor& monitor);

}  // namespace rankfold
