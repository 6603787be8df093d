#include "base/column_means.hpp"

namespace rankfold {

ColumnMeans column_means(const HostMatrix& matrix) {
  return std::visit(
      [&](const auto& view) {
        const auto rows = static_cast<double>(view.rows);
        const auto sum = [&](const auto& term) {
          return sum_by_column(view,
                               [&](Index col, double value) { return term(col, matrix.scale() * value); });
        };
        const std::vector<double> stored = sum([](Index /*col*/, double /*value*/) { return 1.0; });
        ColumnMeans result{sum([](Index /*col*/, double value) { return value; })};
        std::vector<double>& means = result.means;
        for (double& mean : means) mean /= rows;
        const std::vector<double> squares =
            sum([&](Index col, double value) { return (value - means[col]) * (value - means[col]); });
        for (Index col = 0; col < view.cols; ++col) {
          result.squared_deviation += squares[col] + (rows - stored[col]) * means[col] * means[col];
        }
        return result;
      },
      matrix.view());
}

}  // namespace rankfold
