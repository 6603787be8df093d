#pragma once

#include <launch.cuh>

#include "cuda/grid.hpp"

namespace rankfold::cuda {

__device__ inline int lane_index() { return static_cast<int>(threadIdx.x % kWarpSize); }
__device__ inline int warp_in_block() { return static_cast<int>(threadIdx.x / kWarpSize); }
__device__ inline Index warp_index() { return Index{blockIdx.x} * kWarpsPerBlock + warp_in_block(); }
__device__ inline Index warp_count() { return Index{gridDim.x} * kWarpsPerBlock; }

template <class Visit>
__global__ void visit_entries(Index rows, Index cols, Visit visit) {
  for (Index i = warp_index() * kWarpSize + lane_index(); i < rows * cols; i += warp_count() * kWarpSize) {
    visit(i / cols, i % cols);
  }
}

/// Calls visit(row, column) on the device for each entry of a rows x cols block.
template <class Visit>
void for_each_entry(const Gpu& gpu, Index rows, Index cols, const Visit& visit) {
  launch(visit_entries<Visit>, blocks_for_warps(gpu, divide_up(rows * cols, kWarpSize)), kBlockThreads, 0,
         gpu.stream.get(), rows, cols, visit);
}

}  // namespace rankfold::cuda
