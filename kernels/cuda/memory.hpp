#pragma once

#include <vector>

#include "base/small_matrix.hpp"
#include "cuda/gpu.hpp"

namespace rankfold::cuda {

using DeviceMemory = Owned<void*, cudaFree>;

/// Throws an error that names the size if the device has no room.
DeviceMemory allocate_device(Index bytes);

Index free_bytes();

/// By every process.
Index used_memory();

/// Throws an error that names the size unless that much is free.
void require_free_memory(Index bytes);

template <class T>
class DeviceArray {
 public:
  DeviceArray() = default;
  explicit DeviceArray(Index size)
      : memory_(allocate_device(checked_product(size, kBytes<T>))), data_(static_cast<T*>(memory_.get())) {}

  /// Someone else's array, which must then only be read.
  static DeviceArray borrowed(const T* data) {
    DeviceArray array;
    array.data_ = const_cast<T*>(data);
    return array;
  }

  [[nodiscard]] T* data() const { return data_; }

 private:
  DeviceMemory memory_;
  T* data_ = nullptr;
};

/// Memory that operations borrow in turn. It only grows, and growing loses its content.
class Scratch {
 public:
  template <class T>
  T* get(Index count) {
    const Index bytes = checked_product(count, kBytes<T>);
    if (!memory_ || bytes > bytes_) {
      memory_.reset();
      memory_ = allocate_device(bytes);
      bytes_ = bytes;
    }
    return static_cast<T*>(memory_.get());
  }

 private:
  DeviceMemory memory_;
  Index bytes_ = 0;
};

/// What the operations of one solve work with. Backend::reserve sizes the scratch, so that they need not.
struct Workspace {
  /// Work on more elements than this goes in several rounds, which bounds the scratch that it needs.
  static constexpr Index kRoundElements = Index{1} << 24;

  const Gpu& gpu;
  /// A small matrix on its way in, and one on its way out.
  Scratch small_input;
  Scratch small_output;
  /// Sums per warp or per panel, before they are added up.
  Scratch partials;
  /// The sums of the pieces of long rows.
  Scratch pieces;
  Scratch tall;
  /// For cuSPARSE and cuSOLVER.
  Scratch for_libraries;

  [[nodiscard]] cudaStream_t stream() const { return gpu.stream.get(); }

  /// A copy of the values as T in small_input, until the next call.
  template <class T>
  T* stage(const double* values, Index count) {
    const std::vector<T> converted(values, values + count);
    T* device = small_input.get<T>(count);
    gpu.stream.upload(converted.data(), count, device);
    return device;
  }

  SmallMatrix fetch(const double* device, Index rows, Index cols) const {
    SmallMatrix host(rows, cols);
    gpu.stream.download(device, host.size(), host.data());
    return host;
  }

  std::vector<double> fetch(const double* device, Index count) const {
    std::vector<double> host(count);
    gpu.stream.download(device, count, host.data());
    return host;
  }
};

}  // namespace rankfold::cuda
