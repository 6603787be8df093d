#include "topics/variance.hpp"

#include <numeric>

#include "base/column_means.hpp"

namespace rankfold {
namespace {

/// One pass, unless the means are so large that subtracting them would cancel too much.
double squared_deviation(const HostMatrix& matrix) {
  const std::vector<double> sums = matrix.column_sums({ColumnTerm::value, matrix.scale()});
  const double quick =
      matrix.scaled_squared_norm() -
      std::inner_product(sums.begin(), sums.end(), sums.begin(), 0.0) / static_cast<double>(matrix.rows());
  return quick > 1e-4 * matrix.scaled_squared_norm() ? quick : column_means(matrix).squared_deviation;
}

}  // namespace

TopicVariance topic_variance(const Model& model, const HostMatrix& matrix) {
  const double scale = matrix.scale();
  const auto documents = static_cast<double>(matrix.group().total(model.documents));
  std::vector<double> squares = std::visit(
      [&](const auto& weights) {
        std::vector<double> means =
            sum_by_column(weights.view(), [scale](Index /*topic*/, double value) { return scale * value; });
        matrix.group().sum(means);
        for (double& mean : means) mean /= documents;
        return sum_by_column(weights.view(), [scale, mean = means.data()](Index topic, double value) {
          return (scale * value - mean[topic]) * (scale * value - mean[topic]);
        });
      },
      model.document_topics);
  matrix.group().sum(squares);
  const double total = squared_deviation(matrix);
  const bool varies = total > 1e-28 * matrix.scaled_squared_norm();
  TopicVariance result;
  for (const double square : squares) {
    result.variances.push_back(square / documents / scale / scale);
    result.shares.push_back(varies ? square / total : 0);
  }
  return result;
}

}  // namespace rankfold
