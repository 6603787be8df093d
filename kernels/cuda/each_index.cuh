// Thrust's algorithms over the numbers 0 … count - 1.
#pragma once

#include <thrust/copy.h>
#include <thrust/count.h>
#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>

#include <thrust_policy.cuh>

#include "cuda/memory.hpp"

namespace rankfold::cuda {

using Counter = thrust::counting_iterator<Index>;

template <class Visit>
void for_each_index(cudaStream_t stream, Index count, const Visit& visit) {
  with_thrust(stream, [&](const auto& policy) { thrust::for_each_n(policy, Counter(0), count, visit); });
}

template <class Test>
Index count_indices(cudaStream_t stream, Index count, const Test& test) {
  Index found = 0;
  with_thrust(stream, [&](const auto& policy) {
    found = thrust::count_if(policy, Counter(0), Counter(count), test);
  });
  return found;
}

struct IndexList {
  DeviceArray<Index> indices;
  Index size = 0;
};

/// Those that pass the test, in order.
template <class Test>
IndexList select_indices(cudaStream_t stream, Index count, const Test& test) {
  const Index size = count_indices(stream, count, test);
  IndexList list{DeviceArray<Index>(size), size};
  with_thrust(stream, [&](const auto& policy) {
    thrust::copy_if(policy, Counter(0), Counter(count), list.indices.data(), test);
  });
  return list;
}

}  // namespace rankfold::cuda
