#pragma once

#include <optional>

#include "cuda/peers.hpp"
#include "cuda/transfers.hpp"

namespace rankfold::cuda {

/// Choices that only a run on hardware can settle. docs/gpu.md lists the variables that set them.
struct Tuning {
  /// Nothing for our own kernel.
  std::optional<cusparseSpMMAlg_t> spmm_algorithm = CUSPARSE_SPMM_CSR_ALG2;
  /// Our kernels cut longer rows into pieces of this many entries.
  int piece_length = 1024;
  /// Whether the NMF kernel gathers its own sparse product, or reads one that cuSPARSE has stored.
  bool fused_nmf = true;
  /// Of each pinned buffer.
  Index staging_bytes = Index{8} << 20;

  static Tuning from_environment();
};

/// Makes a device current, and restores the caller's at the end of the scope.
class CurrentDevice {
 public:
  explicit CurrentDevice(int ordinal);
  ~CurrentDevice();
  CurrentDevice(const CurrentDevice&) = delete;
  CurrentDevice& operator=(const CurrentDevice&) = delete;

 private:
  int previous_ = 0;
};

/// One device's stream and library handles. They are slow to make, so solves share them.
struct Gpu {
  /// The device must be current.
  explicit Gpu(int multiprocessor_count);

  int multiprocessors;
  Tuning tuning = Tuning::from_environment();
  Stream stream;
  mutable Transfers transfers{stream, tuning.staging_bytes};
  Owned<cublasHandle_t, cublasDestroy> blas;
  Owned<cusparseHandle_t, cusparseDestroy> sparse;
  Owned<cusolverDnHandle_t, cusolverDnDestroy> solver;
  /// Made by the first sum. A device belongs to one context, and so to one group.
  mutable std::optional<Peers> peers;
};

}  // namespace rankfold::cuda
