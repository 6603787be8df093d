// The library routines for each precision, so that their callers are written once.
#pragma once

#include <limits>

#include "base/sizes.hpp"
#include "cuda/status.hpp"

namespace rankfold::cuda {

template <class T>
struct Routines;

template <>
struct Routines<float> {
  static constexpr cudaDataType kType = CUDA_R_32F;
  static constexpr auto kGemm = cublasSgemm;
  static constexpr auto kBatchedGemm = cublasSgemmStridedBatched;
  static constexpr auto kGeam = cublasSgeam;
  static constexpr auto kGeqrfSize = cusolverDnSgeqrf_bufferSize;
  static constexpr auto kGeqrf = cusolverDnSgeqrf;
  static constexpr auto kOrgqrSize = cusolverDnSorgqr_bufferSize;
  static constexpr auto kOrgqr = cusolverDnSorgqr;
};

template <>
struct Routines<double> {
  static constexpr cudaDataType kType = CUDA_R_64F;
  static constexpr auto kGemm = cublasDgemm;
  static constexpr auto kBatchedGemm = cublasDgemmStridedBatched;
  static constexpr auto kGeam = cublasDgeam;
  static constexpr auto kGeqrfSize = cusolverDnDgeqrf_bufferSize;
  static constexpr auto kGeqrf = cusolverDnDgeqrf;
  static constexpr auto kOrgqrSize = cusolverDnDorgqr_bufferSize;
  static constexpr auto kOrgqr = cusolverDnDorgqr;
};

/// A size as the libraries take it.
inline int narrow(Index size) {
  if (size > std::numeric_limits<int>::max()) {
    throw Error(ErrorKind::out_of_memory,
                "a size of " + std::to_string(size) + " is too large for the GPU's libraries");
  }
  return static_cast<int>(size);
}

}  // namespace rankfold::cuda
