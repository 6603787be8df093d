#pragma once

#include <algorithm>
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

template <class Owner, class Create>
void create(Owner& owner, const char* name, const Create& call) {
  typename Owner::pointer handle = nullptr;
  check(call(&handle), name);
  owner.reset(handle);
}

/// A stream on the device that was current when it was made.
class Stream {
 public:
  Stream() {
    create(handle_, "cudaStreamCreate",
           [](cudaStream_t* handle) { return cudaStreamCreateWithFlags(handle, cudaStreamNonBlocking); });
  }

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

/// A place in a stream. Until it is recorded, nothing waits for it.
class Event {
 public:
  Event() {
    create(handle_, "cudaEventCreate",
           [](cudaEvent_t* event) { return cudaEventCreateWithFlags(event, cudaEventDisableTiming); });
  }

  void record(const Stream& stream) const {
    check(cudaEventRecord(handle_.get(), stream.get()), "cudaEventRecord");
  }
  void wait_on_host() const { check(cudaEventSynchronize(handle_.get()), "a transfer"); }

  /// Makes the stream's later work wait for it.
  void hold_back(const Stream& stream) const {
    check(cudaStreamWaitEvent(stream.get(), handle_.get(), 0), "cudaStreamWaitEvent");
  }

 private:
  Owned<cudaEvent_t, cudaEventDestroy> handle_;
};

/// Host memory that the bus reads and writes directly.
template <class T>
class PinnedArray {
 public:
  explicit PinnedArray(Index size) {
    create(memory_, "cudaMallocHost",
           [&](void** memory) { return cudaMallocHost(memory, std::max<Index>(size, 1) * sizeof(T)); });
  }

  [[nodiscard]] T* data() const { return static_cast<T*>(memory_.get()); }

 private:
  Owned<void*, cudaFreeHost> memory_;
};

}  // namespace rankfold::cuda
