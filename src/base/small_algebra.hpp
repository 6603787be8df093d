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

  /// How many of the values are at most `small` times the first.
  [[nodiscard]] Index count_below(double small) const {
    return std::ranges::count_if(
        values, [&](double value) { return value <= small * std::max(values.front(), 0.0); });
  }

  /// From what LAPACK and cuSOLVER return: ascending values, and column-major vectors in that order.
  static SymmetricEigen from_ascending(const std::vector<double>& ascending,
                                       const SmallMatrix& column_major) {
    const Index count = column_major.rows();
    SymmetricEigen result{{ascending.rbegin(), ascending.rend()}, column_major.transposed()};
    for (Index i = 0; i < column_major.cols(); ++i) {
      std::reverse(result.vectors.data() + i * count, result.vectors.data() + (i + 1) * count);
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

/// Every value, but only the vectors of those that SymmetricEigen::count_below(small) counts.
SymmetricEigen eigen_spectrum(SmallMatrix matrix, double small);

SmallSvd square_svd(SmallMatrix matrix);

/// Householder QR of the column-major matrix at `tall`, which Q replaces. Returns R.
SmallMatrix householder_qr(double* tall, Index rows, Index cols);

}  // namespace lapack
}  // namespace rankfold
