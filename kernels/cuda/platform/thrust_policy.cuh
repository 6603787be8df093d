// The host harness replaces this file too.
#pragma once

#include <thrust/execution_policy.h>
#include <thrust/system_error.h>

#include "cuda/status.hpp"

namespace rankfold::cuda {

/// Calls work(an execution policy for the stream).
template <class Work>
void with_thrust(cudaStream_t stream, const Work& work) {
  try {
    work(thrust::cuda::par_nosync.on(stream));
  } catch (const thrust::system_error& error) {
    fail("Thrust", error.what());
  } catch (const std::bad_alloc&) {
    throw Error(ErrorKind::out_of_memory, "the GPU is out of memory for Thrust's temporary storage");
  }
}

}  // namespace rankfold::cuda
