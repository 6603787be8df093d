#pragma once

#include "operators/operator.hpp"

namespace rankfold {

/// scale · matrix, uploaded once and kept in the back end's memory beside its transpose.
template <class T>
class ResidentOperator final : public StoredOperator<T> {
 public:
  ResidentOperator(Backend<T>& backend, const AnyMatrixView& matrix, double scale, double squared_norm)
      : backend_(backend),
        shape_(shape_of(matrix)),
        squared_norm_(squared_norm),
        rows_(backend.upload_matrix(matrix, scale)) {}

  [[nodiscard]] Shape shape() const override { return shape_; }
  [[nodiscard]] double squared_norm() const override { return squared_norm_; }

  void apply(Side to, BlockView<T> in, BlockView<T> out) const override {
    backend_.multiply(rows_of(to), in, out);
  }

  void apply_normal(Side side, BlockView<T> in, BlockView<T> out) const override {
    backend_.multiply_normal(rows_of(opposite(side)), rows_of(side), in, out);
  }

  [[nodiscard]] std::vector<double> squared_residuals(Side to, BlockView<T> in, BlockView<T> expected,
                                                      const ColumnFit& fit) const override {
    return backend_.squared_residuals(rows_of(to), in, expected, fit);
  }

  void visit_shards(Side side, const typename StoredOperator<T>::ShardVisitor& visit) const override {
    visit(rows_of(side), {0, shape_.size(side)});
  }

  /// Builds the transpose now, before the solver's blocks compete with it for memory.
  void prepare_both_sides() const { static_cast<void>(rows_of(Side::terms)); }

 private:
  [[nodiscard]] const MatrixRows<T>& rows_of(Side side) const {
    if (side == Side::documents) return *rows_;
    if (!columns_) columns_ = backend_.transpose(*rows_);
    return *columns_;
  }

  Backend<T>& backend_;
  Shape shape_;
  double squared_norm_;
  std::unique_ptr<MatrixRows<T>> rows_;
  /// Made on first use: transforming new documents never needs it.
  mutable std::unique_ptr<MatrixRows<T>> columns_;
};

}  // namespace rankfold
