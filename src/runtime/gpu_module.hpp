#pragma once

#include <filesystem>

#include "api/device.hpp"
#include "base/host_matrix.hpp"

namespace rankfold {

/// librankfold_cuda.so beside the library.
std::filesystem::path cuda_module_path();

/// Throws the reason if the module is missing, cannot be loaded, or is from another build. It is never
/// unloaded: the CUDA runtime does not survive that.
const GpuModule& load_gpu_module(const std::filesystem::path& path);

/// Checks arrays that are on a GPU, once the work on their cudaStream_t is done, and leaves them there.
HostMatrix matrix_on_gpu(const GpuModule& module, const GivenArrays& given, void* stream);

}  // namespace rankfold
