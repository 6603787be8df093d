#include "runtime/gpu_module.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <string_view>

#include "base/given_arrays.hpp"

namespace rankfold {
namespace {

/// Found at load time, because the loader's name for a binary can be relative to the working folder.
const std::filesystem::path kOwnFolder = [] {
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&cuda_module_path), &self);
  std::error_code ignored;
  return std::filesystem::weakly_canonical(self.dli_fname, ignored).parent_path();
}();

}  // namespace

std::filesystem::path cuda_module_path() {
  // The benchmarks link this code into a program.
  return (kOwnFolder.filename() == "bin" ? kOwnFolder.parent_path() / "lib" : kOwnFolder) /
         "librankfold_cuda.so";
}

const GpuModule& load_gpu_module(const std::filesystem::path& path) {
  if (std::error_code ignored; !std::filesystem::exists(path, ignored)) {
    throw Error(ErrorKind::device_unavailable,
                fmt::format("{} is missing; building it needs the CUDA toolkit", path.string()));
  }
  void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  void* entry = handle != nullptr ? dlsym(handle, kGpuModuleSymbol) : nullptr;
  if (entry == nullptr) {
    throw Error(ErrorKind::device_unavailable, fmt::format("the CUDA module did not load: {}", dlerror()));
  }
  const GpuModule& module = *reinterpret_cast<const GpuModule* (*)()>(entry)();
  if (std::string_view(module.build_id) != RANKFOLD_BUILD_ID) {
    throw Error(
        ErrorKind::device_unavailable,
        fmt::format("{} belongs to another build of rankfold; rebuild or reinstall both", path.string()));
  }
  return module;
}

HostMatrix matrix_on_gpu(const GpuModule& module, const GivenArrays& given, void* stream) {
  module.count_devices();
  if (std::shared_ptr<const RemoteMatrix> matrix = module.import_matrix(given, stream))
    return HostMatrix(std::move(matrix));
  // The host's checks name the place.
  matrix_from_download(given, module.download);
  throw Error(ErrorKind::device_failure, "the GPU found a fault in the matrix that the host does not");
}

}  // namespace rankfold
