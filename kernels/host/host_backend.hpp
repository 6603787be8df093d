#pragma once

#include "api/backend.hpp"

namespace rankfold {

/// Sparse rows in host memory. `storage` owns whichever arrays are not the caller's.
template <class T>
struct HostCsr : MatrixRows<T> {
  HostCsr(const CsrView<T>& view, Csr<T> owned)
      : MatrixRows<T>(view.rows, view.cols, view.nonzeros()), csr(view), storage(std::move(owned)) {}

  explicit HostCsr(Csr<T> owned) : HostCsr(owned.view(), Csr<T>()) { storage = std::move(owned); }

  CsrView<T> csr;
  Csr<T> storage;
};

template <class T>
const CsrView<T>& host_csr(const MatrixRows<T>& s) {
  return static_cast<const HostCsr<T>&>(s).csr;
}

/// What the back ends that work in host memory have in common: storage, copying, and LAPACK.
template <class T>
class HostBackend : public Backend<T> {
 public:
  /// SIMD kernels read whole tiles, so a block is followed by this many spare rows and elements.
  static constexpr Index kSpareRows = 16;
  static constexpr Index kSpareElements = 64;

  [[nodiscard]] double bytes_for(const Workload& work) override;
  [[nodiscard]] Index spare_bytes() override;
  void reserve(const Workload& work) override;
  Block<T> allocate(Index rows, Index cols) override { return allocate_in(false, rows, cols); }
  Block<T> allocate_in_file(Index rows, Index cols) override { return allocate_in(true, rows, cols); }
  void upload(const T* host, BlockView<T> block) override;
  void download(BlockView<T> block, T* host) override;
  void copy(BlockView<T> from, BlockView<T> to) override;
  void fill_gaussian(RandomStream stream, BlockView<T> block) override;
  /// As sparse rows, even if it is dense.
  std::unique_ptr<MatrixRows<T>> upload_matrix(const AnyMatrixView& matrix, double scale) override;
  SmallMatrix householder_qr(BlockView<T> block) override;

  std::optional<SmallMatrix> cholesky(const SmallMatrix& matrix) override { return lapack::cholesky(matrix); }
  SymmetricEigen symmetric_eigen(const SmallMatrix& matrix) override {
    return lapack::symmetric_eigen(matrix);
  }
  SymmetricEigen eigen_spectrum(const SmallMatrix& matrix, double small) override {
    return lapack::eigen_spectrum(matrix, small);
  }
  SmallSvd svd(const SmallMatrix& matrix) override { return lapack::square_svd(matrix); }

 private:
  static Block<T> allocate_in(bool file, Index rows, Index cols);
};

}  // namespace rankfold
