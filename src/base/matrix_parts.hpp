// Runs of a matrix's rows, in memory or in files.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "base/dense_matrix.hpp"

namespace rankfold {

struct MatrixPart {
  AnyMatrixView view;
  /// Keeps the arrays alive, unless something else does.
  std::shared_ptr<const void> owner;

  template <class Storage>
  static MatrixPart owning(Storage storage) {
    const auto owned = std::make_shared<const Storage>(std::move(storage));
    return {owned->view(), owned};
  }

  [[nodiscard]] Index rows() const {
    return std::visit([](const auto& typed) { return typed.rows; }, view);
  }
  [[nodiscard]] Index nonzeros() const {
    return std::visit([](const auto& typed) { return typed.nonzeros(); }, view);
  }

  /// The offsets, columns and values. A dense matrix has only the last.
  [[nodiscard]] std::array<std::string_view, 3> arrays() const;

  [[nodiscard]] Index bytes() const;
  [[nodiscard]] bool is_in_file() const;
  void drop_pages() const;
};

/// Some of the rows. Only their offsets are copied.
MatrixPart rows_of(const MatrixPart& part, Range rows);

/// Cuts the rows into even runs that each cost at most about `limit`, where an entry costs 1.
std::vector<Range> cut_rows(const MatrixPart& part, Index row_cost, Index limit);

MatrixPart copy_of(const MatrixPart& part, bool in_file);

/// scale times the rows of all the parts, as one sparse matrix.
template <class T>
Csr<T> concatenate(const std::vector<MatrixPart>& parts, Index cols, double scale);

/// The same for one or more parts, in their own form if they all have the same.
MatrixPart concatenate(const std::vector<MatrixPart>& parts, Index cols);

/// Receives some rows, and which they are among those of all the parts.
using PieceVisitor = std::function<void(const AnyMatrixView& piece, Range rows)>;

/// Visits every row. A part that is in a file comes in pieces, which are resident one at a time.
void visit_pieces(const std::vector<MatrixPart>& parts, const PieceVisitor& visit, Index row_cost = 1);

}  // namespace rankfold
