#pragma once

#include <cstring>

#include "runtime/gpu_module.hpp"
#include "support/devices.hpp"

namespace rankfold::test {

/// Plays a caller who has arrays on the GPU, or on the harness.
class GpuCaller {
 public:
  GpuCaller(Device& device, const GpuModule& module)
      : backend_(device.make_backend<float>()), module_(module) {}

  /// A copy that lasts as long as the caller, `shift` elements past an aligned address.
  template <class T>
  const T* put(const std::vector<T>& values, Index shift = 0) {
    std::vector<float> words(round_up((std::ssize(values) + shift) * kBytes<T> / 4 + 1, 4));
    std::ranges::copy(std::as_bytes(std::span(values)),
                      reinterpret_cast<std::byte*>(words.data()) + shift * sizeof(T));
    const Block<float>& block = blocks_.emplace_back(backend_->allocate(1, std::ssize(words)));
    backend_->upload(words.data(), block);
    backend_->download(block, words.data());
    return reinterpret_cast<const T*>(unwrap(block).data) + shift;
  }

  template <class Integer, class T>
  GivenArrays sparse(Index rows, Index cols, const std::vector<Integer>& offsets,
                     const std::vector<Integer>& indices, const std::vector<T>& values, Index shift = 0) {
    return {false,
            false,
            std::is_same_v<T, float>,
            rows,
            cols,
            std::ssize(values),
            put(offsets, shift),
            put(indices, shift),
            put(values, shift),
            kBytes<Integer>,
            kBytes<Integer>};
  }

  template <class T>
  GivenArrays dense(Index rows, Index cols, const std::vector<T>& values) {
    return {.is_dense = true,
            .is_float32 = std::is_same_v<T, float>,
            .rows = rows,
            .cols = cols,
            .nonzeros = rows * cols,
            .values = put(values)};
  }

  /// Of a float64 matrix, as float32.
  GivenArrays copy_of(const HostMatrix& matrix) {
    const void* values =
        std::visit([](const auto& view) -> const void* { return view.values; }, matrix.view());
    const std::vector<float> narrow(static_cast<const double*>(values),
                                    static_cast<const double*>(values) + matrix.nonzeros());
    if (matrix.is_dense()) return dense(matrix.rows(), matrix.cols(), narrow);
    const auto& x = std::get<CsrView<double>>(matrix.view());
    return sparse<int>(x.rows, x.cols, {x.offsets, x.offsets + x.rows + 1},
                       {x.columns, x.columns + x.nonzeros()}, narrow);
  }

  [[nodiscard]] HostMatrix matrix(const GivenArrays& given) const {
    return matrix_on_gpu(module_, given, nullptr);
  }

  [[nodiscard]] SmallMatrix fetch(const RemoteResult& result) const {
    return result.is_float32 ? fetch_as<float>(result) : fetch_as<double>(result);
  }

 private:
  template <class T>
  [[nodiscard]] SmallMatrix fetch_as(const RemoteResult& result) const {
    DenseMatrix<T> padded(result.rows, result.stride);
    module_.download(result.values.get(), padded.size() * kBytes<T>, padded.data());
    return to_small(AnyDenseMatrix(std::move(padded))).leading_columns(result.cols);
  }

  std::unique_ptr<Backend<float>> backend_;
  const GpuModule& module_;
  std::vector<Block<float>> blocks_;
};

}  // namespace rankfold::test
