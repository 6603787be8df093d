#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/cache.hpp"
#include "base/group.hpp"
#include "base/matrix_parts.hpp"
#include "base/remote_matrix.hpp"

namespace rankfold {

/// The host's handle on a checked matrix, sparse or dense: finite values, and strictly ascending columns in
/// each row. The arrays are in host memory, on the GPU where the caller had them, or in parts. Parts may lie
/// in files or with other processes, which must then all make the same calls.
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

  /// Checks the values.
  explicit HostMatrix(std::shared_ptr<const RemoteMatrix> remote);

  /// Checks this process's parts, of which there may be none. Their columns must ascend already.
  HostMatrix(std::vector<MatrixPart> parts, Index cols, std::shared_ptr<const Group> group);

  /// A copy of the matrix whose columns are the rows of `columns`.
  template <class T>
  static HostMatrix from_columns(const CsrView<T>& columns);

  /// The first call copies a matrix that is on a GPU or in parts. Throws if other processes hold some.
  [[nodiscard]] const AnyMatrixView& view() const;

  [[nodiscard]] bool is_in_parts() const { return parts_ != nullptr; }
  [[nodiscard]] const Group& group() const { return parts_ ? *parts_->group : *alone(); }

  /// What this process holds.
  [[nodiscard]] Range own_rows() const { return parts_ ? parts_->rows : Range{0, rows_}; }
  [[nodiscard]] std::vector<MatrixPart> own_parts() const;
  void visit_pieces(const PieceVisitor& visit) const { rankfold::visit_pieces(own_parts(), visit); }

  /// The matrix of `cols` columns whose rows are made from this one's by `make`, a piece at a time. Each
  /// takes as much memory as `row_cost` entries.
  [[nodiscard]] HostMatrix map_rows(Index cols, const std::function<HostMatrix(const HostMatrix&)>& make,
                                    Index row_cost = 1) const;

  /// Null unless it is on a GPU.
  [[nodiscard]] const RemoteMatrix* remote() const { return remote_.get(); }

  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index cols() const { return cols_; }
  [[nodiscard]] Index nonzeros() const { return nonzeros_; }
  [[nodiscard]] bool is_dense() const { return is_dense_; }
  [[nodiscard]] double largest_magnitude() const { return largest_magnitude_; }
  [[nodiscard]] bool has_negative() const { return has_negative_; }

  /// The power of two by which solvers multiply the values, so that no square of theirs leaves the range
  /// of float32. It is 1 for ordinary data.
  [[nodiscard]] double scale() const { return scale_; }

  /// ‖scale() · X‖².
  [[nodiscard]] double scaled_squared_norm() const { return scaled_squared_norm_; }

  /// For each column, the sum of the term over its stored entries.
  [[nodiscard]] std::vector<double> column_sums(const ColumnTerm& term) const;

  /// The stored entries at these places, which count along the rows.
  [[nodiscard]] std::vector<MatrixEntry> entries_at(const std::vector<Index>& places) const;

  /// Every stored entry that this process has in these rows or columns, which ascend. Rows count from its own
  /// first.
  [[nodiscard]] std::vector<MatrixEntry> entries_in(Axis axis, const std::vector<Index>& lines) const;

  /// This matrix, or a sparse copy of it if it is dense.
  [[nodiscard]] HostMatrix as_sparse() const;

  /// Throws an error that names the first negative entry, if there is one, and what cannot take it.
  void require_non_negative(const std::string& user) const;

 private:
  struct Parts {
    std::vector<MatrixPart> own;
    std::shared_ptr<const Group> group;
    /// The places of this process's among all.
    Range rows;
    Range entries;
  };

  template <class Storage>
  explicit HostMatrix(const std::shared_ptr<const Storage>& owned) : HostMatrix(owned->view(), owned) {}

  template <class View>
  void adopt(View matrix);

  /// survey(scale) is a ValueSurvey.
  template <class Survey>
  void measure(const Survey& survey);

  AnyMatrixView view_;
  std::shared_ptr<const void> storage_;
  std::shared_ptr<const RemoteMatrix> remote_;
  std::shared_ptr<const Parts> parts_;
  /// Holds what view() has copied.
  std::shared_ptr<const Cache> download_;
  Index rows_ = 0;
  Index cols_ = 0;
  Index nonzeros_ = 0;
  bool is_dense_ = false;
  double largest_magnitude_ = 0;
  double scale_ = 1;
  double scaled_squared_norm_ = 0;
  bool has_negative_ = false;
};

/// For each column, the sum over its stored entries of term(column, value).
template <class Term>
std::vector<double> sum_by_column(const HostMatrix& matrix, const Term& term) {
  std::vector<double> sums(matrix.cols());
  matrix.visit_pieces([&](const AnyMatrixView& piece, Range /*rows*/) {
    const std::vector<double> more = std::visit([&](const auto& x) { return sum_by_column(x, term); }, piece);
    std::ranges::transform(sums, more, sums.begin(), std::plus<>());
  });
  matrix.group().sum(sums);
  return sums;
}

}  // namespace rankfold
