#pragma once

#include <optional>

#include "api/device.hpp"
#include "operators/blocks.hpp"
#include "operators/compact_terms.hpp"
#include "operators/resident_operator.hpp"

namespace rankfold {

/// A matrix made ready on a device for one solve, and the way back to the host for its factors.
template <class T>
class Problem {
 public:
  /// Only the host compacts terms: a GPU would wait longer for that than it saves. At least `rank` are kept.
  /// `workload` is called with the back end and the shape of the matrix that the solver will see.
  template <class Plan>
  Problem(Device& device, const HostMatrix& matrix, Compaction compaction, Index rank, const Plan& workload)
      : backend_(device.make_backend<T>()),
        compact_(CompactTerms<T>::of(matrix, device.is_accelerator() ? Compaction::none : compaction, rank)) {
    const AnyMatrixView view = compact_ ? compact_->view() : matrix.view();
    backend_->reserve(workload(*backend_, shape_of(view)));
    x_.emplace(*backend_, view, compact_ ? 1 : matrix.scale(), matrix.scaled_squared_norm());
    x_->prepare_both_sides();
  }

  [[nodiscard]] Backend<T>& backend() const { return *backend_; }
  [[nodiscard]] const StoredOperator<T>& stored() const { return *x_; }

  [[nodiscard]] PerSide<DenseMatrix<T>> download_factors(const PerSide<Block<T>>& factors) const {
    DenseMatrix<T> terms = download(*backend_, factors.terms);
    if (compact_) terms = compact_->expand(terms);
    return {download(*backend_, factors.documents), std::move(terms)};
  }

 private:
  std::unique_ptr<Backend<T>> backend_;
  std::optional<CompactTerms<T>> compact_;
  std::optional<ResidentOperator<T>> x_;
};

}  // namespace rankfold
