#pragma once

#include <filesystem>

#include "api/device.hpp"

namespace rankfold {

/// librankfold_cuda.so beside the library.
std::filesystem::path cuda_module_path();

/// Throws the reason if the module is missing, cannot be loaded, or is from another build. It is never
/// unloaded: the CUDA runtime does not survive that.
const GpuModule& load_gpu_module(const std::filesystem::path& path);

}  // namespace rankfold
