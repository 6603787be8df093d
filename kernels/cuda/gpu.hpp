#pragma once

#include <memory>
#include <type_traits>

#include "base/sizes.hpp"
#include "cuda/status.hpp"

namespace rankfold::cuda {

template <auto kDestroy>
struct Destroy {
  template <class Handle>
  void operator()(Handle handle) const {
    kDestroy(handle);
  }
};

/// Owns a handle of one of NVIDIA's libraries.
template <class Handle, auto kDestroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroy<kDestroy>>;

/// Choices that only a run on hardware can settle. docs/gpu.md lists the variables that set them.
struct Tuning {
  cusparseSpMMAlg_t spmm_algorithm = CUSPARSE_SPMM_CSR_ALG2;
  /// Our kernels cut longer rows into pieces of this many entries.
  int piece_length = 1024;
  /// Whether the NMF kernel gathers its own sparse product, or reads one that cuSPARSE has stored.
  bool fused_nmf = true;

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

/// A stream on the device that was current when it was made.
class Stream {
 public:
  Stream();

  [[nodiscard]] cudaStream_t get() const { return handle_.get(); }

  /// The host array may be freed on return, unless it is pinned: CUDA stages ordinary memory at once.
  template <class T>
  void upload(const T* host, Index count, T* device) const {
    if (count == 0) return;
    check(cudaMemcpyAsync(device, host, count * sizeof(T), cudaMemcpyHostToDevice, get()), "an upload");
  }

  template <class T>
  void download(const T* device, Index count, T* host) const {
    if (count == 0) return;
    check(cudaMemcpyAsync(host, device, count * sizeof(T), cudaMemcpyDeviceToHost, get()), "a download");
    check(cudaStreamSynchronize(get()), "a download");
  }

 private:
  Owned<cudaStream_t, cudaStreamDestroy> handle_;
};

/// One device's stream and library handles. They are slow to make, so solves share them.
struct Gpu {
  /// The device must be current.
  explicit Gpu(int multiprocessor_count);

  int multiprocessors;
  Tuning tuning = Tuning::from_environment();
  Stream stream;
  Owned<cublasHandle_t, cublasDestroy> blas;
  Owned<cusparseHandle_t, cusparseDestroy> sparse;
  Owned<cusolverDnHandle_t, cusolverDnDestroy> solver;
};

}  // namespace rankfold::cuda
