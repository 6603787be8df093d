#include "cpu/simd.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd.cpp"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace rankfold::cpu::HWY_NAMESPACE {
namespace {

#include "cpu/tiles.inl"

#include "cpu/dense.inl"
#include "cpu/sparse.inl"

#include "cpu/hals.inl"
#include "cpu/multiplicative.inl"

#include "cpu/nmf.inl"

template <class T>
SimdKernels<T> kernel_table() {
  return {multiply<T, T>,
          multiply<T, T, Write::add>,
          multiply<T, double, Write::add>,
          add_kl_product<T>,
          add_normal_product<T>,
          add_squared_residuals<T>,
          update_factor<T>,
          add_gram<T>,
          combine<T>,
          copy<T>};
}

SimdKernels<float> float32_kernels() { return kernel_table<float>(); }
SimdKernels<double> float64_kernels() { return kernel_table<double>(); }
const char* target_name() { return HWY_TARGET == HWY_AVX3 ? "AVX-512" : hwy::TargetName(HWY_TARGET); }

}  // namespace
}  // namespace rankfold::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rankfold::cpu {

HWY_EXPORT(float32_kernels);
HWY_EXPORT(float64_kernels);
HWY_EXPORT(target_name);

template <>
SimdKernels<float> simd_kernels() {
  return HWY_DYNAMIC_DISPATCH(float32_kernels)();
}

template <>
SimdKernels<double> simd_kernels() {
  return HWY_DYNAMIC_DISPATCH(float64_kernels)();
}

std::string simd_name() { return HWY_DYNAMIC_DISPATCH(target_name)(); }

}  // namespace rankfold::cpu
#endif
