#pragma once

#include <array>

#include "cuda/stream.hpp"

namespace rankfold::cuda {

/// Large arrays over the bus. CUDA moves ordinary memory through a buffer of its own on one thread, at a
/// fraction of the bus's speed. Here every thread fills or empties one pinned buffer while the other is on
/// the bus.
class Transfers {
 public:
  /// With no `buffer_bytes` it leaves the buffering to CUDA.
  Transfers(const Stream& stream, Index buffer_bytes) : stream_(stream), buffer_bytes_(buffer_bytes) {}

  /// device = scale · host. Converting on the host halves the traffic of float64. `host` may be freed on
  /// return.
  template <class From, class To>
  void upload(const From* host, Index count, double scale, To* device);

  template <class T>
  void download(const T* device, Index count, T* host);

 private:
  struct Slot {
    Owned<void*, cudaFreeHost> memory;
    /// Follows the last copy that uses the memory.
    Owned<cudaEvent_t, cudaEventDestroy> copied;
  };

  /// Pinning takes milliseconds, so the buffers are made for the first array that repays them.
  bool is_staged(Index bytes);
  void record(const Slot& slot) const;
  static void wait_for(const Slot& slot);

  const Stream& stream_;
  Index buffer_bytes_;
  std::array<Slot, 2> slots_;
};

}  // namespace rankfold::cuda
