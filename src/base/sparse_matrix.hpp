#pragma once

#include <memory>

#include "base/csr.hpp"

namespace rankfold {

/// A checked matrix on the host: finite values, and strictly ascending columns in each row.
class SparseMatrix {
 public:
  /// Checks the arrays and borrows them. Rows that are unsorted or repeat a column are sorted and summed in
  /// a copy; the caller's arrays are never written.
  explicit SparseMatrix(const AnyCsrView& borrowed);

  template <class T>
  explicit SparseMatrix(Csr<T>&& owned) : SparseMatrix(std::make_shared<const Csr<T>>(std::move(owned))) {}

  [[nodiscard]] const AnyCsrView& view() const { return view_; }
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

  /// Throws an error that names the first negative entry, if there is one.
  void require_non_negative() const;

 private:
  template <class T>
  explicit SparseMatrix(std::shared_ptr<const Csr<T>> owned) : SparseMatrix(AnyCsrView(owned->view())) {
    if (!storage_) storage_ = std::move(owned);
  }

  template <class T>
  void adopt(CsrView<T> matrix);

  AnyCsrView view_;
  std::shared_ptr<const void> storage_;
  double largest_magnitude_ = 0;
  double scale_ = 1;
  double scaled_squared_norm_ = 0;
  bool has_negative_ = false;
};

}  // namespace rankfold
