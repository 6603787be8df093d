#pragma once

#include "solvers/nmf.hpp"

namespace rankfold {

template <class T>
struct Descent {
  Factors<T> factors;
  double objective = 0;
  Index iterations = 0;
  bool converged = false;
};

/// The size of the sums whose rounding errors end up in the objective.
template <class T>
double objective_scale(const NmfObjective<T>& objective) {
  return objective.loss() == Loss::kl ? objective.matrix_sum() : objective.x().squared_norm() / 2;
}

/// Whether rounding blurs an objective this small by more than a part in ten thousand.
template <class T>
bool is_blurred(double objective, double scale) {
  return objective < 2e4 * kEpsilon<T> * scale;
}

/// Updates H and W in turn, with extrapolation, from `start`, whose blocks it reuses.
template <class T>
Descent<T> descend(const NmfObjective<T>& objective, Factors<T> start, const NmfOptions& options,
                   Index max_iterations, const Monitor& monitor);

}  // namespace rankfold
