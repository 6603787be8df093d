// How kernels are laid over the device. Each loops over its work with a grid of bounded size.
#pragma once

#include <algorithm>

#include "cuda/gpu.hpp"

namespace rankfold::cuda {

inline constexpr int kWarpSize = 32;
inline constexpr unsigned kWholeWarp = 0xFFFFFFFF;
inline constexpr int kWarpsPerBlock = 4;
inline constexpr int kBlockThreads = kWarpsPerBlock * kWarpSize;
inline constexpr int kBlocksPerMultiprocessor = 16;

inline Index most_warps(const Gpu& gpu) {
  return Index{gpu.multiprocessors} * kBlocksPerMultiprocessor * kWarpsPerBlock;
}

/// The blocks for a kernel that has work for this many warps. Never zero, which CUDA refuses.
inline unsigned blocks_for_warps(const Gpu& gpu, Index warps) {
  return static_cast<unsigned>(divide_up(std::clamp<Index>(warps, 1, most_warps(gpu)), kWarpsPerBlock));
}

}  // namespace rankfold::cuda
