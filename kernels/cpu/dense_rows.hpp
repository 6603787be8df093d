#pragma once

#include "api/backend.hpp"

namespace rankfold::cpu {

/// A dense matrix, or its transpose, multiplied by BLAS. Backend describes the operations.
template <class T>
class DenseRows final : public MatrixRows<T> {
 public:
  DenseRows(const DenseView<T>& stored, bool is_transposed, Buffer<T> storage);

  static std::unique_ptr<DenseRows> upload(const AnyMatrixView& matrix, double scale);

  /// A view of the same values.
  [[nodiscard]] std::unique_ptr<DenseRows> transposed() const;

  void multiply(const Strided<T>& in, const Strided<T>& out) const;
  [[nodiscard]] std::vector<double> squared_residuals(const Strided<T>& in, const Strided<T>& expected,
                                                      const ColumnFit& fit) const;

 private:
  DenseView<T> stored_;
  bool is_transposed_;
  Buffer<T> storage_;
};

/// Null if the matrix is sparse.
template <class T>
const DenseRows<T>* as_dense(const MatrixRows<T>& s) {
  return dynamic_cast<const DenseRows<T>*>(&s);
}

}  // namespace rankfold::cpu
