#pragma once

#include <vector>

#include "base/host_matrix.hpp"

namespace rankfold {

/// Of matrix.scale() · matrix.
struct ColumnMeans {
  std::vector<double> means;
  /// What is left of the squared norm without them, summed directly so that nothing cancels.
  double squared_deviation = 0;
};

ColumnMeans column_means(const HostMatrix& matrix);

}  // namespace rankfold
