#pragma once

#include "operators/panels.hpp"
#include "operators/split_backend.hpp"

namespace rankfold {

/// A matrix that is visited a panel of documents at a time, wherever the panels are, and whose other
/// documents may be with other processes. A product on the terms' side is a sum over the panels, and then
/// over those.
template <class T>
class PanelOperator final : public StoredOperator<T> {
 public:
  PanelOperator(SplitBackend<T>& backend, Panels<T> panels, const Shape& shape, double squared_norm)
      : backend_(backend), panels_(std::move(panels)), shape_(shape), squared_norm_(squared_norm) {}

  [[nodiscard]] Shape shape() const override { return shape_; }
  [[nodiscard]] double squared_norm() const override { return squared_norm_; }
  void apply(Side to, BlockView<T> in, BlockView<T> out) const override;
  void apply_normal(Side side, BlockView<T> in, BlockView<T> out) const override;
  [[nodiscard]] std::vector<double> squared_residuals(Side to, BlockView<T> in, BlockView<T> expected,
                                                      const ColumnFit& fit) const override;
  double update(Side side, const FactorStep<T>& step) const override;
  void add_term_products(const FactorStep<T>& step, BlockView<T> sums) const override;
  void visit_documents(const typename StoredOperator<T>::PanelVisitor& visit) const override {
    visit_panels(Side::documents, visit);
  }

 private:
  void visit_panels(Side side, const typename StoredOperator<T>::PanelVisitor& visit) const;

  /// Xᵀ · step.fixed, or KL's product, until the next call.
  BlockView<T> term_products(const FactorStep<T>& step) const;
  BlockView<T> zero_sums(Index cols) const;

  SplitBackend<T>& backend_;
  Panels<T> panels_;
  Shape shape_;
  double squared_norm_;
  mutable Block<T> sums_;
  /// A panel times a block.
  mutable Block<T> image_;
};

}  // namespace rankfold
