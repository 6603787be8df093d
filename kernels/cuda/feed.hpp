#pragma once

#include "cuda/device_csr.hpp"

namespace rankfold::cuda {

/// Two slots on the device, which a stream of their own fills in turn. `gpu` must outlive it.
template <class T>
std::unique_ptr<MatrixFeed<T>> make_feed(const Gpu& gpu, Index rows, Index nonzeros);

}  // namespace rankfold::cuda
