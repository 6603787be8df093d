// What the host needs to know of a matrix, wherever that lives.
#pragma once

#include <vector>

#include "base/sizes.hpp"

namespace rankfold {

enum class Axis { rows, columns };

struct MatrixEntry {
  ColumnIndex row = 0;
  ColumnIndex col = 0;
  double value = 0;
};

/// The range of the values and 0, and the squared norm of the scaled values.
struct ValueSurvey {
  double lowest = 0;
  double highest = 0;
  double squared_norm = 0;

  friend constexpr ValueSurvey operator+(const ValueSurvey& a, const ValueSurvey& b) {
    return {a.lowest < b.lowest ? a.lowest : b.lowest, a.highest > b.highest ? a.highest : b.highest,
            a.squared_norm + b.squared_norm};
  }
};

/// What a stored entry adds to the sum of its column.
struct ColumnTerm {
  enum Kind { one, value, squared_deviation };

  Kind kind = value;
  double scale = 1;
  /// For `squared_deviation`: one per column.
  const double* centers = nullptr;

  [[nodiscard]] constexpr double operator()(Index col, double entry) const {
    if (kind != squared_deviation) return kind == one ? 1 : scale * entry;
    return (scale * entry - centers[col]) * (scale * entry - centers[col]);
  }
};

}  // namespace rankfold
