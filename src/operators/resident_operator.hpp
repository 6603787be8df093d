#pragma once

#include "operators/operator.hpp"

namespace rankfold {

inline Shape shape_of(const AnyCsrView& matrix) {
  return std::visit([](const auto& csr) { return Shape{csr.rows, csr.cols, csr.nonzeros()}; }, matrix);
}

/// scale · matrix, uploaded once and kept in the back end's memory beside its transpose.
template <class T>
class ResidentOperator final : public Operator<T> {
 public:
  ResidentOperator(Backend<T>& backend, const AnyCsrView& matrix, double scale, double squared_norm)
      : backend_(backend), shape_(shape_of(matrix)), squared_norm_(squared_norm) {
    rows_.documents = backend.upload_sparse(matrix, scale);
    rows_.terms = backend.transpose(*rows_.documents);
  }

  [[nodiscard]] Shape shape() const override { return shape_; }
  [[nodiscard]] double squared_norm() const override { return squared_norm_; }

  void apply(Side to, BlockView<T> in, BlockView<T> out) const override {
    backend_.multiply(*rows_[to], in, out);
  }

  void apply_normal(Side side, BlockView<T> in, BlockView<T> out) const override {
    backend_.multiply_normal(*rows_[opposite(side)], *rows_[side], in, out);
  }

  void visit_shards(Side side, const typename Operator<T>::ShardVisitor& visit) const override {
    visit(*rows_[side], {0, shape_.size(side)});
  }

 private:
  Backend<T>& backend_;
  Shape shape_;
  double squared_norm_;
  PerSide<std::unique_ptr<SparseRows<T>>> rows_;
};

}  // namespace rankfold
