#include "base/column_means.hpp"

namespace rankfold {

ColumnMeans column_means(const HostMatrix& matrix) {
  const auto rows = static_cast<double>(matrix.rows());
  const std::vector<double> stored = matrix.column_sums({ColumnTerm::one});
  ColumnMeans result{matrix.column_sums({ColumnTerm::value, matrix.scale()})};
  std::vector<double>& means = result.means;
  for (double& mean : means) mean /= rows;
  const std::vector<double> squares =
      matrix.column_sums({ColumnTerm::squared_deviation, matrix.scale(), means.data()});
  for (Index col = 0; col < matrix.cols(); ++col) {
    result.squared_deviation += squares[col] + (rows - stored[col]) * means[col] * means[col];
  }
  return result;
}

}  // namespace rankfold
