#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <string>
#include <vector>

#include "api/device.hpp"

namespace rankfold::test {

/// "reference", "cpu", "cuda_on_host" if the harness was built, and "gpu" if there is one.
std::vector<std::string> device_names();

/// The same, with "cpu_AVX2" and so on for each instruction set that this processor runs.
std::vector<std::string> device_names_with_every_simd();

std::unique_ptr<Device> open_test_device(const std::string& name);

/// Of "gpu" or "cuda_on_host".
const GpuModule& gpu_module_of(const std::string& name);

/// A test that runs on each of the devices that it is instantiated with.
class DeviceTest : public testing::TestWithParam<std::string> {
 protected:
  Device& device() { return *device_; }

  /// The harness is far too slow for more than small problems.
  static bool is_slow() { return GetParam() == "cuda_on_host"; }

 private:
  std::unique_ptr<Device> device_ = open_test_device(GetParam());
};

inline std::string device_name(const testing::TestParamInfo<std::string>& info) { return info.param; }

/// The message of the Error that `body` must throw.
std::string error_of(const std::function<void()>& body, ErrorKind kind);

}  // namespace rankfold::test
