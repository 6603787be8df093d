#include "report/topic_map.hpp"

#include <cmath>
#include <numbers>

#include "base/small_algebra.hpp"
#include "topics/geometry.hpp"

namespace rankfold {
namespace {

/// The logarithm of the overlap, because nearly orthogonal topics would all be equally far apart.
SmallMatrix distances_between(const Model& model, Index count) {
  SmallMatrix distances = to_cosines(column_products(model.term_topics, model.term_topics, count, true));
  for (double& value : std::span(distances.data(), distances.size()))
    value = 0.01 - std::log(std::clamp(value, 0.02, 1.0));
  return distances;
}

/// Classical scaling, with a nudge so that no two points coincide.
SmallMatrix principal_coordinates(SmallMatrix distances) {
  const Index count = distances.rows();
  for (double& value : std::span(distances.data(), distances.size())) value *= -value / 2;
  SmallMatrix centering = SmallMatrix::identity(count);
  for (double& value : std::span(centering.data(), centering.size())) value -= 1 / static_cast<double>(count);
  const SymmetricEigen eigen = lapack::symmetric_eigen(centering * distances * centering);
  SmallMatrix points(count, 2);
  for (Index i = 0; i < count; ++i) {
    for (const Index axis : {0, 1}) {
      points(i, axis) =
          eigen.vectors(i, axis) * std::sqrt(std::max(eigen.values[axis], 0.0)) +
          0.01 * std::cos(static_cast<double>(i) + static_cast<double>(axis) * std::numbers::pi / 2);
    }
  }
  return points;
}

/// Moves a point to where the others would have it, with most say for the near ones (Gansner, Koren and
/// North).
void relax(SmallMatrix& points, const SmallMatrix& distances, Index i) {
  std::array<double, 2> sum{};
  double weights = 0;
  for (Index j = 0; j < points.rows(); ++j) {
    if (j == i) continue;
    const std::array apart{points(i, 0) - points(j, 0), points(i, 1) - points(j, 1)};
    const double stretch = distances(i, j) / std::sqrt(apart[0] * apart[0] + apart[1] * apart[1] + 1e-18);
    const double weight = 1 / (distances(i, j) * distances(i, j));
    for (const Index axis : {0, 1}) sum[axis] += weight * (points(j, axis) + stretch * apart[axis]);
    weights += weight;
  }
  for (const Index axis : {0, 1}) points(i, axis) = sum[axis] / weights;
}

}  // namespace

SmallMatrix map_topics(const Model& model, Index count) {
  if (count < 2) return {count, 2};
  const SmallMatrix distances = distances_between(model, count);
  SmallMatrix points = principal_coordinates(distances);
  for (int round = 0; round < 200; ++round) {
    for (Index i = 0; i < count; ++i) relax(points, distances, i);
  }
  return points;
}

}  // namespace rankfold
