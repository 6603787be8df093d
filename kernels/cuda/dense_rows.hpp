#pragma once

#include "api/backend.hpp"
#include "cuda/memory.hpp"

namespace rankfold::cuda {

/// A dense matrix on the device, or its transpose, multiplied by cuBLAS. Backend describes the operations.
template <class T>
class DenseRows final : public MatrixRows<T> {
 public:
  DenseRows(const Strided<T>& stored, bool is_transposed, DeviceArray<T> storage);

  static std::unique_ptr<DenseRows> upload(Workspace& workspace, const AnyMatrixView& matrix, double scale);

  /// A view of the same values.
  [[nodiscard]] std::unique_ptr<DenseRows> transposed() const;

  void multiply(const Gpu& gpu, const Strided<T>& in, const Strided<T>& out) const;
  std::vector<double> squared_residuals(Workspace& workspace, const Strided<T>& in,
                                        const Strided<T>& expected, const ColumnFit& fit) const;

 private:
  Strided<T> stored_;
  bool is_transposed_;
  DeviceArray<T> storage_;
};

/// Null if the matrix is sparse.
template <class T>
const DenseRows<T>* as_dense(const MatrixRows<T>& s) {
  return dynamic_cast<const DenseRows<T>*>(&s);
}

}  // namespace rankfold::cuda
