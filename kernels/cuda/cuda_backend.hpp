#pragma once

#include "api/backend.hpp"
#include "cuda/gpu.hpp"

namespace rankfold::cuda {

/// The device stays current for the back end's life.
template <class T>
std::unique_ptr<Backend<T>> make_cuda_backend(int ordinal, const Gpu& gpu);

}  // namespace rankfold::cuda
