// BLAS and LAPACK on small matrices.
#pragma once

#include <optional>
#include <vector>

#include "base/small_matrix.hpp"

namespace rankfold {

/// A = vectors · diag(values) · vectorsᵀ, with the values descending.
struct SymmetricEigen {
  std::vector<double> values;
  SmallMatrix vectors;

  /// From what LAPACK's and cuSOLVER's syevd return: ascending values and column-major vectors.
  static SymmetricEigen from_syevd(const std::vector<double>& ascending, const SmallMatrix& column_major) {
    const Index order = column_major.rows();
    SymmetricEigen result{{ascending.rbegin(), ascending.rend()}, SmallMatrix(order, order)};
    for (Index i = 0; i < order; ++i) {
      for (Index j = 0; j < order; ++j) result.vectors(i, j) = column_major(order - 1 - j, i);
    }
    return result;
  }
};

/// A = left · diag(values) · rightᵀ, with the values descending.
struct SmallSvd {
  SmallMatrix left;
  std::vector<double> values;
  SmallMatrix right;
};

SmallMatrix operator*(const SmallMatrix& left, const SmallMatrix& right);

/// Σ left(i, j) · right(i, j).
double inner_product(const SmallMatrix& left, const SmallMatrix& right);

SmallMatrix invert_upper_triangular(SmallMatrix upper);

namespace lapack {

/// Upper triangular R with RᵀR = matrix, or nothing if the matrix is not positive definite.
std::optional<SmallMatrix> cholesky(SmallMatrix matrix);

SymmetricEigen symmetric_eigen(SmallMatrix matrix);

SmallSvd square_svd(SmallMatrix matrix);

/// Householder QR of the column-major matrix at `tall`, which Q replaces. Returns R.
SmallMatrix householder_qr(double* tall, Index rows, Index cols);

}  // namespace lapack
}  // namespace rankfold
