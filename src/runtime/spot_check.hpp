#pragma once

#include "base/host_matrix.hpp"
#include "operators/operator.hpp"

namespace rankfold {

/// Recomputes a GPU's result on the host, in float64, at a few hundred rows and columns of the matrix. A
/// mismatch throws. Everything is in the units of scale · matrix.
template <class T>
struct SpotCheck {
  const HostMatrix& matrix;
  double scale;
  const PerSide<DenseMatrix<T>>& factors;

  /// The documents' factor must be X · V, less the projection of the column means if there are any.
  void projections(const std::vector<double>& means) const;

  /// Xᵀ times it must be V · Σ², as nearly as the residuals claim.
  void residuals(const std::vector<double>& values, const std::vector<double>& claimed) const;

  /// The device sweeps once more over a copy of an NMF factor, and the host must get the same. That holds
  /// however far the fit is from convergence.
  void update(Side side, UpdateRule rule, Backend<T>& backend, const StoredOperator<T>& x,
              const PerSide<Block<T>>& on_device) const;
};

/// The squares of all the singular values must add up to ‖X‖². Rounding scales with the norm before centring.
void check_spectrum(const std::vector<double>& values, double squared_norm, double stored_squared_norm);

}  // namespace rankfold
