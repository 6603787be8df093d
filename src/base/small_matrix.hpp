#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "base/sizes.hpp"

namespace rankfold {

/// A row-major float64 matrix on the host for what is not worth a back end's block, such as a Gram matrix.
class SmallMatrix {
 public:
  SmallMatrix() = default;
  SmallMatrix(Index rows, Index cols) : rows_(rows), cols_(cols), values_(checked_product(rows, cols)) {}

  static SmallMatrix diagonal(const std::vector<double>& entries) {
    SmallMatrix result(std::ssize(entries), std::ssize(entries));
    for (Index i = 0; i < result.rows_; ++i) result(i, i) = entries[i];
    return result;
  }

  static SmallMatrix identity(Index order) { return diagonal(std::vector<double>(order, 1.0)); }

  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index cols() const { return cols_; }
  [[nodiscard]] Index size() const { return rows_ * cols_; }
  [[nodiscard]] double* data() { return values_.data(); }
  [[nodiscard]] const double* data() const { return values_.data(); }
  [[nodiscard]] std::span<double> values() { return values_; }
  double& operator()(Index row, Index col) { return values_[row * cols_ + col]; }
  double operator()(Index row, Index col) const { return values_[row * cols_ + col]; }

  [[nodiscard]] SmallMatrix part(Range rows, Range cols) const {
    SmallMatrix result(rows.size(), cols.size());
    for (Index i = 0; i < rows.size(); ++i) {
      std::copy_n(data() + (rows.begin + i) * cols_ + cols.begin, cols.size(),
                  result.data() + i * cols.size());
    }
    return result;
  }

  [[nodiscard]] SmallMatrix leading_columns(Index count) const { return part({0, rows_}, {0, count}); }

  [[nodiscard]] SmallMatrix transposed() const {
    SmallMatrix result(cols_, rows_);
    constexpr Index kBand = 8;
    for (Index top = 0; top < rows_; top += kBand) {
      for (Index j = 0; j < cols_; ++j) {
        for (Index i = top; i < std::min(top + kBand, rows_); ++i) result(j, i) = (*this)(i, j);
      }
    }
    return result;
  }

  [[nodiscard]] double squared_column_norm(Index col) const {
    double sum = 0;
    for (Index i = 0; i < rows_; ++i) sum += (*this)(i, col) * (*this)(i, col);
    return sum;
  }

  [[nodiscard]] std::vector<double> column_sums() const {
    std::vector<double> sums(cols_);
    for (Index i = 0; i < rows_; ++i) {
      for (Index j = 0; j < cols_; ++j) sums[j] += (*this)(i, j);
    }
    return sums;
  }

  void scale_column(Index col, double factor) {
    for (Index i = 0; i < rows_; ++i) (*this)(i, col) *= factor;
  }

  void scale_row(Index row, double factor) {
    for (Index j = 0; j < cols_; ++j) (*this)(row, j) *= factor;
  }

  void zero_below_diagonal() {
    for (Index i = 1; i < rows_; ++i) std::fill_n(data() + i * cols_, std::min(i, cols_), 0.0);
  }

  SmallMatrix& operator+=(const SmallMatrix& other) {
    for (Index i = 0; i < size(); ++i) values_[i] += other.values_[i];
    return *this;
  }

  SmallMatrix& operator*=(double factor) {
    for (double& value : values_) value *= factor;
    return *this;
  }

 private:
  Index rows_ = 0;
  Index cols_ = 0;
  std::vector<double> values_;
};

}  // namespace rankfold
