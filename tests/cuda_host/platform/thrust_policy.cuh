// The harness's version of kernels/cuda/platform/thrust_policy.cuh: Thrust's own serial system.
#pragma once

#include <thrust/execution_policy.h>

#include "cuda/status.hpp"
#include "cuda_host/harness.hpp"

namespace rankfold::cuda {

template <class Work>
void with_thrust(cudaStream_t /*stream*/, const Work& work) {
  const cuda_host::DeviceAccess access;
  work(thrust::device);
}

}  // namespace rankfold::cuda
