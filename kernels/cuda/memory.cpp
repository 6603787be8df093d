#include "cuda/memory.hpp"

#include <algorithm>

namespace rankfold::cuda {
namespace {

std::pair<Index, Index> free_and_total() {
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "cudaMemGetInfo");
  return {free, total};
}

[[noreturn]] void out_of_memory(const std::string& need) {
  throw Error(ErrorKind::out_of_memory, "the GPU is out of memory: this job needs " + need + ", and " +
                                            describe_bytes(free_bytes()) + " is free");
}

}  // namespace

Index free_bytes() { return free_and_total().first; }

DeviceMemory allocate_device(Index bytes) {
  void* memory = nullptr;
  // Never null, even when empty: cuSPARSE refuses null arrays.
  const cudaError_t status = cudaMalloc(&memory, std::max<Index>(bytes, 1));
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();  // or the next launch would report it again
    out_of_memory("another " + describe_bytes(bytes));
  }
  check(status, "cudaMalloc");
  return DeviceMemory(memory);
}

Index used_memory() {
  const auto [free, total] = free_and_total();
  return total - free;
}

void require_free_memory(Index bytes) {
  if (bytes > free_bytes()) out_of_memory("about " + describe_bytes(bytes));
}

}  // namespace rankfold::cuda
