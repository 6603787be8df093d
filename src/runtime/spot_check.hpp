// A GPU's result is recomputed on the host, in float64, at a few hundred rows and columns of the matrix. A
// mismatch throws. Factors and values are those of the scaled matrix.
#pragma once

#include "base/dense_matrix.hpp"
#include "base/sparse_matrix.hpp"
#include "operators/operator.hpp"

namespace rankfold {

/// The documents' factor must be X · V, and Xᵀ · X · V must be V · Σ² as nearly as the residuals claim.
template <class T>
void spot_check_svd(const SparseMatrix& matrix, const PerSide<DenseMatrix<T>>& factors,
                    const std::vector<double>& values, const std::vector<double>& residuals);

/// The device sweeps once more over a copy of each factor, and the host must get the same from `factors`.
/// That holds however far the fit is from convergence.
template <class T>
void spot_check_nmf(const SparseMatrix& matrix, const PerSide<DenseMatrix<T>>& factors, Backend<T>& backend,
                    const Operator<T>& x, const PerSide<Block<T>>& on_device);

}  // namespace rankfold
