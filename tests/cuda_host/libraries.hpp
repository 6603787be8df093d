// What the stand-ins for NVIDIA's libraries share. They are defined against NVIDIA's own declarations.
#pragma once

#pragma GCC visibility push(default)
#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusolverDn.h>
#include <cusparse.h>
#pragma GCC visibility pop

#include <memory>

#include "cuda_host/harness.hpp"

// NOLINTBEGIN(readability-identifier-naming): NVIDIA's headers name these.
struct CUstream_st {
  int device = cuda_host::state().current_device;
};

struct cublasContext {
  cudaStream_t stream = nullptr;
};
struct cusparseContext : cublasContext {};
struct cusolverDnContext : cublasContext {};
// NOLINTEND(readability-identifier-naming)

namespace cuda_host {

inline void require_stream(cudaStream_t stream) {
  require(stream != nullptr, "work was put on the default stream, which nothing orders with ours");
  require(stream->device == state().current_device, "a stream was used while another device was current");
}

// Each library's success is the zero of its status type.

template <class Status, class Handle>
Status create(Handle** handle) {
  *handle = new Handle;
  return {};
}

template <class Status, class Handle>
Status destroy(const Handle* handle) {
  delete handle;
  return {};
}

template <class Status>
Status set_stream(cublasContext* handle, cudaStream_t stream) {
  handle->stream = stream;
  return {};
}

/// A column-major matrix as a library call describes it.
template <class T>
struct Operand {
  const T* data;
  std::int64_t rows;
  std::int64_t cols;
  std::int64_t leading;

  [[nodiscard]] std::int64_t extent() const { return (cols - 1) * leading + rows; }

  void require_on_device() const {
    require(rows > 0 && cols > 0, "a library was called with an empty matrix");
    require(leading >= rows, "a leading dimension is smaller than the matrix");
    require(is_device(data, extent() * sizeof(T)), "a matrix does not lie inside one device allocation");
  }

  /// Views of one block interleave, so their extents may overlap while their elements do not.
  void require_apart_from(const Operand& other) const {
    if (std::less_equal<>()(data + extent(), other.data) ||
        std::less_equal<>()(other.data + other.extent(), data))
      return;
    const std::int64_t shift = ((other.data - data) % leading + leading) % leading;
    require(leading == other.leading && shift >= rows && shift + other.rows <= leading,
            "an output overlaps an input");
  }
};

template <class T>
void require_device_array(const T* data, std::int64_t count) {
  require(is_device(data, count * sizeof(T)), "an array does not lie inside one device allocation");
}

template <class T>
T host_scalar(const T* pointer) {
  require(!is_device(pointer, 1), "a scalar must be on the host");
  return *pointer;
}

}  // namespace cuda_host
