#include "support/devices.hpp"

#include <hwy/detect_targets.h>
#include <hwy/targets.h>

#include "runtime/devices.hpp"
#include "runtime/gpu_module.hpp"

namespace rankfold::test {
namespace {

const GpuModule& module_at(const char* relative_path) {
  const std::filesystem::path build =
      std::filesystem::canonical("/proc/self/exe").parent_path().parent_path();
  return load_gpu_module(build / relative_path);
}

const GpuModule& gpu_module() { return module_at("lib/librankfold_cuda.so"); }
const GpuModule& harness_module() { return module_at("harness/librankfold_cuda_on_host.so"); }

bool has_devices(const GpuModule& (*module)()) {
  try {
    return module().count_devices() > 0;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

std::vector<std::string> device_names() {
  static const std::vector<std::string> kNames = [] {
    std::vector<std::string> names{"reference", "cpu"};
    if (has_devices(harness_module)) names.emplace_back("cuda_on_host");
    if (has_devices(gpu_module)) names.emplace_back("gpu");
    return names;
  }();
  return kNames;
}

std::vector<std::string> device_names_with_every_simd() {
  std::vector<std::string> names = device_names();
  std::erase(names, "cpu");
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    names.push_back(std::string("cpu_") + hwy::TargetName(target));
  }
  return names;
}

const GpuModule& gpu_module_of(const std::string& name) {
  return name == "gpu" ? gpu_module() : harness_module();
}

std::unique_ptr<Device> open_test_device(const std::string& name) {
  hwy::SetSupportedTargetsForTest(0);
  if (name == "gpu" || name == "cuda_on_host") return gpu_module_of(name).open_device(0);
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    if (name != std::string("cpu_") + hwy::TargetName(target)) continue;
    hwy::SetSupportedTargetsForTest(target);
    return open_device("cpu");
  }
  return open_device(name);
}

std::string error_of(const std::function<void()>& body, ErrorKind kind) {
  try {
    body();
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), kind) << error.what();
    return error.what();
  }
  ADD_FAILURE() << "no error was thrown";
  return {};
}

}  // namespace rankfold::test
