#include "base/sparse_matrix.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/parallel.hpp"

namespace rankfold {
namespace {

template <class T>
void check_offsets(const CsrView<T>& matrix) {
  if (matrix.rows < 1 || matrix.cols < 1 || matrix.rows > kMaxDimension || matrix.cols > kMaxDimension) {
    throw Error(ErrorKind::invalid_input,
                fmt::format("the matrix is {} x {}, but each dimension must be between 1 and {}", matrix.rows,
                            matrix.cols, kMaxDimension));
  }
  if (matrix.offsets[0] != 0) {
    throw Error(ErrorKind::invalid_input,
                fmt::format("the first row offset is {}, not 0", matrix.offsets[0]));
  }
  const Index* end = matrix.offsets + matrix.rows + 1;
  if (const Index* drop = std::is_sorted_until(matrix.offsets, end); drop != end) {
    throw Error(ErrorKind::invalid_input, fmt::format("the row offsets decrease from {} to {} in row {}",
                                                      drop[-1], drop[0], drop - matrix.offsets - 1));
  }
}

/// Throws for the first entry that `is_bad`, if there is one.
template <class T, class IsBad>
void reject_entries(const CsrView<T>& matrix, const IsBad& is_bad, const std::string& rule) {
  for (Index row = 0; row < matrix.rows; ++row) {
    for (Index at = matrix.offsets[row]; at < matrix.offsets[row + 1]; ++at) {
      if (is_bad(matrix.columns[at], matrix.values[at])) {
        throw Error(ErrorKind::invalid_input, fmt::format("the matrix has {} in row {}, column {}: {}",
                                                          matrix.values[at], row, matrix.columns[at], rule));
      }
    }
  }
}

struct Survey {
  ColumnIndex lowest_column = 0;
  ColumnIndex highest_column = 0;
  double lowest = 0;
  double highest = 0;
  double squared_norm = 0;
  /// Entries whose column does not exceed that of the entry before them in their row.
  Index disorder = 0;
};

template <class T>
Survey survey_rows(const CsrView<T>& matrix, Range rows, double scale) {
  const Range entries{matrix.offsets[rows.begin], matrix.offsets[rows.end]};
  ColumnIndex lowest_column = 0;
  ColumnIndex highest_column = 0;
  Index disorder = 0;
  // Counting across the ends of rows, and taking those back below, keeps this loop flat enough to vectorize.
#pragma omp simd reduction(min : lowest_column) reduction(max : highest_column) reduction(+ : disorder)
  for (Index at = entries.begin; at < entries.end; ++at) {
    const ColumnIndex column = matrix.columns[at];
    lowest_column = column < lowest_column ? column : lowest_column;
    highest_column = column > highest_column ? column : highest_column;
    disorder += at > entries.begin && column <= matrix.columns[at - 1] ? 1 : 0;
  }
  for (Index row = rows.begin; row < rows.end; ++row) {
    const Index first = matrix.offsets[row];
    if (first > entries.begin && first < matrix.offsets[row + 1]) {
      disorder -= matrix.columns[first] <= matrix.columns[first - 1] ? 1 : 0;
    }
  }
  T lowest = 0;
  T highest = 0;
  double squared_norm = 0;
#pragma omp simd reduction(min : lowest) reduction(max : highest) reduction(+ : squared_norm)
  for (Index at = entries.begin; at < entries.end; ++at) {
    const T value = matrix.values[at];
    lowest = value < lowest ? value : lowest;
    highest = value > highest ? value : highest;
    squared_norm += (scale * value) * (scale * value);
  }
  return {lowest_column, highest_column, lowest, highest, squared_norm, disorder};
}

template <class T>
Survey survey(const CsrView<T>& matrix, double scale) {
  const Index tasks = task_count(matrix.nonzeros(), kElementGrain);
  std::vector<Survey> parts(tasks);
  parallel_for(tasks, [&](Index task) {
    parts[task] = survey_rows(matrix, weighted_share(matrix.row_offsets(), 1, task, tasks), scale);
  });
  Survey total;
  for (const Survey& part : parts) {
    total.lowest_column = std::min(total.lowest_column, part.lowest_column);
    total.highest_column = std::max(total.highest_column, part.highest_column);
    total.lowest = std::min(total.lowest, part.lowest);
    total.highest = std::max(total.highest, part.highest);
    total.squared_norm += part.squared_norm;
    total.disorder += part.disorder;
  }
  return total;
}

template <class T>
Csr<T> sort_and_sum(const CsrView<T>& matrix) {
  Csr<T> sorted = transpose(transpose(matrix).view());
  Index kept = 0;
  for (Index row = 0, at = 0; row < matrix.rows; ++row) {
    for (const Index end = sorted.offsets[row + 1]; at < end; ++kept) {
      const ColumnIndex column = sorted.columns[at];
      double sum = 0;
      for (; at < end && sorted.columns[at] == column; ++at) sum += sorted.values[at];
      sorted.columns[kept] = column;
      sorted.values[kept] = static_cast<T>(sum);
    }
    sorted.offsets[row + 1] = kept;
  }
  return sorted;
}

double scale_for(double largest_magnitude) {
  if (largest_magnitude == 0) return 1;
  const int exponent = std::ilogb(largest_magnitude);
  return std::abs(exponent) <= 8 ? 1 : std::ldexp(1.0, -std::clamp(exponent, -1020, 1020));
}

}  // namespace

SparseMatrix::SparseMatrix(const AnyCsrView& borrowed) {
  std::visit([this](const auto& matrix) { adopt(matrix); }, borrowed);
}

template <class T>
void SparseMatrix::adopt(CsrView<T> matrix) {
  check_offsets(matrix);
  Survey found = survey(matrix, 1);
  if (found.lowest_column < 0 || found.highest_column >= matrix.cols) {
    reject_entries(
        matrix, [&](ColumnIndex column, T /*value*/) { return column < 0 || column >= matrix.cols; },
        fmt::format("columns must be between 0 and {}", matrix.cols - 1));
  }
  if (found.disorder > 0) {
    const auto canonical = std::make_shared<const Csr<T>>(sort_and_sum(matrix));
    storage_ = canonical;
    matrix = canonical->view();
    found = survey(matrix, 1);
  }
  if (!std::isfinite(found.squared_norm)) {
    reject_entries(
        matrix, [](ColumnIndex /*column*/, T value) { return !std::isfinite(value); },
        "values must be finite");
  }
  view_ = matrix;
  has_negative_ = found.lowest < 0;
  largest_magnitude_ = std::max(found.highest, -found.lowest);
  scale_ = scale_for(largest_magnitude_);
  scaled_squared_norm_ = scale_ == 1 ? found.squared_norm : survey(matrix, scale_).squared_norm;
}

Index SparseMatrix::rows() const {
  return std::visit([](const auto& matrix) { return matrix.rows; }, view_);
}

Index SparseMatrix::cols() const {
  return std::visit([](const auto& matrix) { return matrix.cols; }, view_);
}

Index SparseMatrix::nonzeros() const {
  return std::visit([](const auto& matrix) { return matrix.nonzeros(); }, view_);
}

void SparseMatrix::require_non_negative() const {
  if (!has_negative_) return;
  std::visit(
      [](const auto& matrix) {
        reject_entries(
            matrix, [](ColumnIndex /*column*/, double value) { return value < 0; },
            "NMF needs values that are not negative");
      },
      view_);
}

}  // namespace rankfold
