#pragma once

#include "api/backend.hpp"

namespace rankfold {

/// Sparse rows in host memory. `storage` owns whichever arrays are not the caller's.
template <class T>
struct HostSparseRows : SparseRows<T> {
  HostSparseRows(const CsrView<T>& view, Csr<T> owned)
      : SparseRows<T>(view.rows, view.cols, view.nonzeros()), csr(view), storage(std::move(owned)) {}

  CsrView<T> csr;
  Csr<T> storage;
};

template <class T>
const CsrView<T>& host_csr(const SparseRows<T>& s) {
  return static_cast<const HostSparseRows<T>&>(s).csr;
}

/// What the back ends that work in host memory have in common: storage, copying, and LAPACK.
template <class T>
class HostBackend : public Backend<T> {
 public:
  /// SIMD kernels read whole tiles, so a block is followed by this many spare rows and elements.
  static constexpr Index kSpareRows = 8;
  static constexpr Index kSpareElements = 64;

  Block<T> allocate(Index rows, Index cols) override;
  void upload(const T* host, BlockView<T> block) override;
  void download(BlockView<T> block, T* host) override;
  void copy(BlockView<T> from, BlockView<T> to) override;
  void fill_gaussian(RandomStream stream, BlockView<T> block) override;
  std::unique_ptr<SparseRows<T>> upload_sparse(const AnyCsrView& matrix, double scale) override;
  SmallMatrix householder_qr(BlockView<T> block) override;

  std::optional<SmallMatrix> cholesky(const SmallMatrix& matrix) override { return lapack::cholesky(matrix); }
  SymmetricEigen symmetric_eigen(const SmallMatrix& matrix) override {
    return lapack::symmetric_eigen(matrix);
  }
  SmallSvd svd(const SmallMatrix& matrix) override { return lapack::square_svd(matrix); }
};

}  // namespace rankfold
