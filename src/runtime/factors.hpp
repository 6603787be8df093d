// Finishing touches to factors on the host.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/dense_matrix.hpp"
#include "base/parallel.hpp"

namespace rankfold {

/// Multiplies column j by common · scales[j].
template <class T>
void scale_columns(DenseMatrix<T>& matrix, const std::vector<double>& scales, double common) {
  std::vector<T> factors(scales.size());
  std::ranges::transform(scales, factors.begin(),
                         [&](double scale) { return static_cast<T>(common * scale); });
  if (std::ranges::count(factors, T{1}) == std::ssize(factors)) return;
  visit_slabs(matrix, [&](Range slab) {
    parallel_ranges(slab.size(), kElementGrain / std::ssize(factors), [&](Range rows) {
      for (Index i = slab.begin + rows.begin; i < slab.begin + rows.end; ++i) {
        std::transform(factors.begin(), factors.end(), matrix.row(i), matrix.row(i), std::multiplies<>());
      }
    });
  });
}

/// For each column, the sign of its first entry that is within 0.1% of its largest in magnitude. The margin
/// keeps rounding from choosing between entries that are equal but for their sign.
template <class T>
std::vector<double> signs_of_largest_entries(const DenseMatrix<T>& matrix) {
  const Index cols = matrix.cols();
  const Index tasks = task_count(matrix.size(), kElementGrain);
  std::vector<std::vector<T>> lowest(tasks);
  std::vector<std::vector<T>> highest(tasks);
  parallel_for(tasks, [&](Index task) {
    std::vector<T> low(cols);
    std::vector<T> high(cols);
    const Range rows = even_share(matrix.rows(), task, tasks);
    for (Index i = rows.begin; i < rows.end; ++i) {
      const T* row = matrix.row(i);
#pragma omp simd
      for (Index j = 0; j < cols; ++j) {
        const T value = row[j];
        const T below = low[j];
        const T above = high[j];
        low[j] = value < below ? value : below;
        high[j] = value > above ? value : above;
      }
    }
    lowest[task] = std::move(low);
    highest[task] = std::move(high);
  });

  std::vector<double> signs(cols);
  for (Index j = 0; j < cols; ++j) {
    T low = 0;
    T high = 0;
    for (Index task = 0; task < tasks; ++task) {
      low = std::min(low, lowest[task][j]);
      high = std::max(high, highest[task][j]);
    }
    const double bar = 0.999 * std::max(high, -low);
    T first = high >= -low ? high : low;
    if (std::min(high, -low) >= bar) {
      Index i = 0;
      while (std::abs(matrix(i, j)) < bar) ++i;
      first = matrix(i, j);
    }
    signs[j] = first < 0 ? -1 : 1;
  }
  return signs;
}

}  // namespace rankfold
