#pragma once

#include <memory>

#include "api/device.hpp"

namespace rankfold {

/// SIMD kernels chosen at run time, on the calling thread's OpenMP team.
std::unique_ptr<Device> make_cpu_device();

}  // namespace rankfold
