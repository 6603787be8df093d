#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/dense_matrix.hpp"
#include "base/matrix_view.hpp"

namespace rankfold {

/// A checked matrix on the host, sparse or dense: finite values, and strictly ascending columns in each row.
class HostMatrix {
 public:
  /// Checks the arrays and borrows them, or shares them with their `owner`. Rows that are unsorted or repeat
  /// a column are sorted and summed in a copy; the caller's arrays are never written.
  explicit HostMatrix(const AnyMatrixView& arrays, std::shared_ptr<const void> owner = nullptr);

  template <class T>
  explicit HostMatrix(Csr<T>&& owned) : HostMatrix(std::make_shared<const Csr<T>>(std::move(owned))) {}

  template <class T>
  explicit HostMatrix(DenseMatrix<T>&& owned)
      : HostMatrix(std::make_shared<const DenseMatrix<T>>(std::move(owned))) {}

  /// A copy of the matrix whose columns are the rows of `columns`.
  template <class T>
  static HostMatrix from_columns(const CsrView<T>& columns);

  [[nodiscard]] const AnyMatrixView& view() const { return view_; }
  [[nodiscard]] Index rows() const;
  [[nodiscard]] Index cols() const;
  [[nodiscard]] Index nonzeros() const;
  [[nodiscard]] double largest_magnitude() const { return largest_magnitude_; }
  [[nodiscard]] bool has_negative() const { return has_negative_; }

  /// The power of two by which solvers multiply the values, so that no square of theirs leaves the range
  /// of float32. It is 1 for ordinary data.
  [[nodiscard]] double scale() const { return scale_; }

  /// ‖scale() · X‖².
  [[nodiscard]] double scaled_squared_norm() const { return scaled_squared_norm_; }

  /// This matrix, or a sparse copy of it if it is dense.
  [[nodiscard]] HostMatrix as_sparse() const;

  /// Throws an error that names the first negative entry, if there is one, and what cannot take it.
  void require_non_negative(const std::string& user) const;

 private:
  template <class Storage>
  explicit HostMatrix(const std::shared_ptr<const Storage>& owned) : HostMatrix(owned->view(), owned) {}

  template <class View>
  void adopt(View matrix);

  AnyMatrixView view_;
  std::shared_ptr<const void> storage_;
  double largest_magnitude_ = 0;
  double scale_ = 1;
  double scaled_squared_norm_ = 0;
  bool has_negative_ = false;
};

}  // namespace rankfold
