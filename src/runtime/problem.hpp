#pragma once

#include <optional>

#include "api/device.hpp"
#include "base/dataset.hpp"
#include "operators/blocks.hpp"
#include "operators/compact_terms.hpp"
#include "operators/resident_operator.hpp"

namespace rankfold {

/// scale · matrix on the device, from where it is.
template <class T>
std::unique_ptr<MatrixRows<T>> place_matrix(const Device& device, Backend<T>& backend,
                                            const HostMatrix& matrix, double scale) {
  return device.holds(matrix.remote()) ? backend.adopt_matrix(*matrix.remote(), scale)
                                       : backend.upload_matrix(matrix.view(), scale);
}

/// For a caller whose matrix is on this GPU: the block, with column j times common · scales[j].
template <class T>
RemoteResult leave_on_gpu(Backend<T>& backend, const HostMatrix& matrix, const Block<T>& block,
                          const std::vector<double>& scales, double common) {
  if (block.rows == 0) return {};
  backend.combine(block, SmallMatrix::diagonal(scales) *= common, block, Write::replace);
  // Waits for the GPU, since any stream may read the block next.
  download(backend, block.row_range({0, 1}));
  return {{block.memory(), unwrap(block).data},
          block.rows,
          block.cols,
          block.stride,
          std::is_same_v<T, float>,
          matrix.remote()->ordinal()};
}

/// A matrix made ready on a device for one solve, and the way back to the host for its factors.
template <class T>
class Problem {
 public:
  /// Only the host compacts terms: a GPU would wait longer for that than it saves. At least `rank` are kept.
  /// `workload` is called with the back end and the shape of the matrix that the solver will see.
  template <class Plan>
  Problem(Device& device, const Dataset& data, Compaction compaction, Index rank, const Plan& workload)
      : backend_(device.make_backend<T>()) {
    const HostMatrix& matrix = data.matrix;
    const Cache for_this_solve;
    const Cache& uploads = data.uploads ? *data.uploads : for_this_solve;
    if (device.is_accelerator()) compaction = Compaction::none;
    const std::string form = std::to_string(static_cast<int>(compaction));
    compact_ = uploads.get(form, [&] { return CompactTerms<T>::of(matrix, compaction); });
    if (!*compact_ || (*compact_)->view().cols < rank) compact_.reset();

    if (compact_) expansion_ = (*compact_)->expansion();
    const Shape shape = compact_ ? shape_of((*compact_)->view()) : shape_of(matrix);
    Workload work = workload(*backend_, shape);
    work.is_held = device.holds(matrix.remote());
    work.is_uploaded = true;
    const auto rows = uploads.get(device.name() + (compact_ ? form : ""), [&] {
      work.is_uploaded = false;
      backend_->reserve(work);
      return with_transpose<T>(*backend_, compact_ ? backend_->upload_matrix((*compact_)->view(), 1)
                                                   : place_matrix(device, *backend_, matrix, matrix.scale()));
    });
    if (work.is_uploaded) backend_->reserve(work);
    x_.emplace(*backend_, *rows, shape, matrix.scaled_squared_norm());
  }

  [[nodiscard]] Backend<T>& backend() const { return *backend_; }
  [[nodiscard]] const StoredOperator<T>& stored() const { return *x_; }

  /// Makes room for the results. Only the back end and download_factors work afterwards.
  void free_matrix() {
    x_.reset();
    compact_.reset();
  }

  [[nodiscard]] PerSide<DenseMatrix<T>> download_factors(const PerSide<Block<T>>& factors) const {
    return {download(*backend_, factors.documents),
            expansion_ ? expansion_->expand(unwrap(factors.terms)) : download(*backend_, factors.terms)};
  }

 private:
  std::unique_ptr<Backend<T>> backend_;
  /// Null unless the terms are compacted.
  std::shared_ptr<const std::optional<CompactTerms<T>>> compact_;
  std::shared_ptr<const TermExpansion<T>> expansion_;
  std::optional<ResidentOperator<T>> x_;
};

}  // namespace rankfold
