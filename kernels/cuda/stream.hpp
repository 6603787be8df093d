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

}  // namespace rankfold::cuda
