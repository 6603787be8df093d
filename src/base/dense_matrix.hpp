#pragma once

#include <variant>

#include "base/buffer.hpp"

namespace rankfold {

/// A packed row-major matrix on the host, which starts uninitialised.
template <class T>
class DenseMatrix {
 public:
  using Value = T;

  DenseMatrix() = default;
  DenseMatrix(Index rows, Index cols) : rows_(rows), cols_(cols), values_(checked_product(rows, cols)) {}

  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index cols() const { return cols_; }
  [[nodiscard]] Index size() const { return rows_ * cols_; }
  [[nodiscard]] T* data() { return values_.data(); }
  [[nodiscard]] const T* data() const { return values_.data(); }
  [[nodiscard]] T* row(Index i) { return data() + i * cols_; }
  [[nodiscard]] const T* row(Index i) const { return data() + i * cols_; }
  T& operator()(Index i, Index j) { return row(i)[j]; }
  T operator()(Index i, Index j) const { return row(i)[j]; }

 private:
  Index rows_ = 0;
  Index cols_ = 0;
  Buffer<T> values_;
};

using AnyDenseMatrix = std::variant<DenseMatrix<float>, DenseMatrix<double>>;

}  // namespace rankfold
