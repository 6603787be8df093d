// Test matrices, and plain dense arithmetic to judge results by.
#pragma once

#include <vector>

#include "base/model.hpp"
#include "operators/blocks.hpp"

namespace rankfold::test {

struct Entry {
  Index row = 0;
  Index col = 0;
  double value = 0;
};

/// A sparse matrix as a list.
struct Entries {
  Index rows = 0;
  Index cols = 0;
  std::vector<Entry> list;
};

SmallMatrix from_rows(const std::vector<std::vector<double>>& rows);
SmallMatrix filled(Index rows, Index cols, double value);

/// Uniform between `lowest` and 1, and exact in float32.
SmallMatrix random_matrix(Index rows, Index cols, unsigned seed, double lowest = -1);

/// Positive values, with common and rare columns.
SmallMatrix text_like(Index rows, Index cols, double density, unsigned seed);

/// Random singular vectors with these singular values.
SmallMatrix with_spectrum(Index rows, Index cols, const std::vector<double>& values, unsigned seed);

/// 1, 2^exponent, 3^exponent, …
std::vector<double> power_law(Index count, double exponent);

/// The blocks joined along the diagonal.
Entries direct_sum(const std::vector<SmallMatrix>& blocks);

/// Rows and columns in random order.
Entries shuffled(Entries matrix, unsigned seed);

/// A matrix of values.size() rows and `cols` columns with just these entries.
Entries shuffled_diagonal(const std::vector<double>& values, Index cols, unsigned seed);

Dataset to_dataset(Entries matrix);
Dataset to_dataset(const SmallMatrix& matrix);
Dataset to_dense_dataset(const SmallMatrix& matrix);

using rankfold::to_small;
inline SmallMatrix to_small(const HostMatrix& matrix) { return to_small(matrix.view()); }

/// By LAPACK, in float64.
std::vector<double> singular_values(const SmallMatrix& matrix);

/// The largest difference over the largest magnitude in `expected`, if that is not zero. NaN if there is any.
double relative_difference(const SmallMatrix& actual, const SmallMatrix& expected);

/// The largest entry of |Qᵀ Q - I|.
double skewness(const SmallMatrix& vectors);

template <class T>
void upload(Backend<T>& backend, const SmallMatrix& matrix, const BlockView<T>& block) {
  const std::vector<T> values(matrix.data(), matrix.data() + matrix.size());
  backend.upload(values.data(), block);
}

template <class T>
SmallMatrix to_small(Backend<T>& backend, const BlockView<T>& block) {
  return to_small(AnyDenseMatrix(download(backend, block)));
}

}  // namespace rankfold::test
