#include "runtime/devices.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <charconv>
#include <optional>

#include "base/memory_budget.hpp"
#include "base/parallel.hpp"
#include "cpu/cpu_device.hpp"
#include "reference/reference_device.hpp"
#include "runtime/gpu_module.hpp"

namespace rankfold {
namespace {

/// Nonzeros times rank, per CPU thread, that take the CPU about the second that starting CUDA can cost.
constexpr double kWorkThatRepaysGpu = 2e8;

/// What NVIDIA's libraries and a context may take of the host's memory.
constexpr Index kCudaHostBytes = Index{1} << 30;

/// Without one, loading the module and its libraries would only cost time and 190 MiB.
bool has_nvidia_driver() { return dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL) != nullptr; }

std::optional<int> cuda_ordinal(std::string_view name) {
  if (name == "cuda") return 0;
  constexpr std::string_view kPrefix = "cuda:";
  if (!name.starts_with(kPrefix)) return std::nullopt;
  int ordinal = 0;
  const char* last = name.data() + name.size();
  const auto [end, error] = std::from_chars(name.data() + kPrefix.size(), last, ordinal);
  return error == std::errc() && end == last && ordinal >= 0 ? std::optional(ordinal) : std::nullopt;
}

std::unique_ptr<Device> open_gpu(int ordinal) {
  const GpuModule& module = load_gpu_module(cuda_module_path());
  if (const int count = module.count_devices(); ordinal >= count) {
    throw Error(ErrorKind::device_unavailable, fmt::format("the last GPU here is cuda:{}", count - 1));
  }
  return module.open_device(ordinal);
}

}  // namespace

std::unique_ptr<Device> open_device(const std::string& name, int local_rank) {
  if (name == "cpu") return make_cpu_device();
  if (name == "reference") return make_reference_device();
  const std::optional<int> ordinal = cuda_ordinal(name);
  if (!ordinal) {
    throw Error(ErrorKind::invalid_argument,
                fmt::format("--device must be auto, cpu, cuda, cuda:N or reference, not \"{}\"", name));
  }
  try {
    return open_gpu(name == "cuda" ? local_rank % load_gpu_module(cuda_module_path()).count_devices()
                                   : *ordinal);
  } catch (const Error& error) {
    throw Error(ErrorKind::device_unavailable,
                fmt::format("--device {} is not available: {}", name, error.what()));
  }
}

std::vector<DeviceStatus> list_devices() {
  std::vector<DeviceStatus> statuses;
  const auto add = [&](const Device& device) {
    statuses.push_back({device.name(), true, device.description()});
  };
  add(*make_cpu_device());
  add(*make_reference_device());
  for (int ordinal = 0, count = 1; ordinal < count; ++ordinal) {
    std::string name = "cuda";
    try {
      count = load_gpu_module(cuda_module_path()).count_devices();
      name += fmt::format(":{}", ordinal);
      add(*open_gpu(ordinal));
    } catch (const Error& error) {
      statuses.push_back({name, false, error.what()});
    }
  }
  return statuses;
}

DeviceChoice::DeviceChoice(const std::string& name, const Group& group)
    : automatic_(name == "auto"),
      group_(group),
      device_(open_device(automatic_ ? "cpu" : name, group.local_rank())) {}

Device& DeviceChoice::fastest(const Monitor& monitor) {
  if (automatic_ && !std::exchange(looked_for_gpu_, true)) {
    bool has_gpu = false;
    try {
      has_gpu = has_nvidia_driver() && memory_room() >= kCudaHostBytes &&
                load_gpu_module(cuda_module_path()).count_devices() > 0;
      if (has_gpu) gpu_ = open_device("cuda", group_.local_rank());
    } catch (const Error& error) {
      // Most machines have none, and `rankfold doctor` says why.
      if (has_gpu) monitor.warn(fmt::format("{}; using the CPU", error.what()));
    }
    if (!group_.all(gpu_ != nullptr)) gpu_.reset();
  }
  return gpu_ ? *gpu_ : *device_;
}

std::vector<Device*> DeviceChoice::candidates(const Monitor& monitor) {
  if (&fastest(monitor) == device_.get()) return {device_.get()};
  return {device_.get(), gpu_.get()};
}

void DeviceChoice::solve(Index nonzeros, Index rank, const Monitor& monitor,
                         const std::function<void(Device&)>& solver) {
  const double work = static_cast<double>(nonzeros) * static_cast<double>(std::max<Index>(rank, 16));
  if (automatic_ && group_.all(work >= kWorkThatRepaysGpu * thread_count() * group_.size()) &&
      fastest(monitor).is_accelerator()) {
    try {
      return solver(fastest(monitor));
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::out_of_memory || !group_.is_alone()) throw;
      monitor.warn(fmt::format("{}; using the CPU", error.what()));
    }
  }
  solver(*device_);
}

void DeviceChoice::solve(const HostMatrix& matrix, Index nonzeros, Index rank, const Monitor& monitor,
                         const std::function<void(Device&)>& solver) {
  if (!automatic_ || matrix.remote() == nullptr) return solve(nonzeros, rank, monitor, solver);
  if (!holder_ || !holder_->holds(matrix.remote())) holder_ = open_gpu(matrix.remote()->ordinal());
  solver(*holder_);
}

}  // namespace rankfold
