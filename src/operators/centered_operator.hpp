#pragma once

#include <cmath>
#include <numeric>

#include "base/column_means.hpp"
#include "operators/blocks.hpp"
#include "operators/operator.hpp"

namespace rankfold {

/// X with its column means taken out, which is never formed: it is P · X, where P takes out a vector's mean.
template <class T>
class CenteredOperator final : public Operator<T> {
 public:
  CenteredOperator(Backend<T>& backend, const Operator<T>& stored, const ColumnMeans& columns)
      : backend_(backend),
        stored_(stored),
        means_(columns.means),
        squared_norm_(columns.squared_deviation),
        ones_(filled_with(backend, 1, backend.allocate_documents(stored.shape().documents, 1))),
        means_block_(backend.allocate(stored.shape().terms, 1)) {
    backend.upload(std::vector<T>(means_.begin(), means_.end()).data(), means_block_);
  }

  [[nodiscard]] Shape shape() const override { return stored_.shape(); }
  [[nodiscard]] double squared_norm() const override { return squared_norm_; }

  [[nodiscard]] double hidden_norm() const override {
    return std::sqrt(static_cast<double>(ones_.rows) *
                     std::inner_product(means_.begin(), means_.end(), means_.begin(), 0.0));
  }

  void apply(Side to, BlockView<T> in, BlockView<T> out) const override {
    stored_.apply(to, to == Side::terms ? centered_copy(in) : in, out);
    if (to == Side::documents) center(out);
  }

  void apply_normal(Side side, BlockView<T> in, BlockView<T> out) const override {
    if (side == Side::documents) {
      stored_.apply_normal(side, centered_copy(in), out);
      center(out);
    } else {
      const BlockView<T> image = scratch(in.cols);
      apply(Side::documents, in, image);
      // Twice, or what rounding left of a large mean would be multiplied by that mean again.
      center(image);
      stored_.apply(Side::terms, image, out);
    }
  }

  [[nodiscard]] std::vector<double> squared_residuals(Side to, BlockView<T> in, BlockView<T> expected,
                                                      const ColumnFit& fit) const override {
    if (to == Side::terms) return stored_.squared_residuals(to, centered_copy(in), expected, fit);
    const SmallMatrix projected_means = backend_.gram(means_block_, in);
    ColumnFit shifted = fit;
    for (Index j = 0; j < in.cols; ++j) shifted.shifts[j] += projected_means(0, j);
    return stored_.squared_residuals(to, in, expected, shifted);
  }

 private:
  void center(BlockView<T> block) const {
    SmallMatrix means = backend_.gram(ones_, block);
    backend_.combine(ones_, means *= -1 / static_cast<double>(ones_.rows), block, Write::add);
  }

  BlockView<T> centered_copy(BlockView<T> block) const {
    const BlockView<T> copy = scratch(block.cols);
    backend_.copy(block, copy);
    center(copy);
    return copy;
  }

  BlockView<T> scratch(Index cols) const {
    if (scratch_.cols < cols) scratch_ = backend_.allocate_documents(ones_.rows, cols);
    return scratch_.leading_columns(cols);
  }

  Backend<T>& backend_;
  const Operator<T>& stored_;
  const std::vector<double>& means_;
  double squared_norm_;
  Block<T> ones_;
  Block<T> means_block_;
  mutable Block<T> scratch_;
};

}  // namespace rankfold
