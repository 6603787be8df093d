// Sparse rows times a tall block. Backend describes these functions.
#pragma once

#include "cuda/device_csr.hpp"

namespace rankfold::cuda {

template <class T>
struct SparseKernels {
  static void multiply(Workspace& workspace, const DeviceCsr<T>& s, Strided<T> in, Strided<T> out,
                       Write mode);
  static void add_kl_product(Workspace& workspace, const DeviceCsr<T>& s, Strided<T> in, Strided<T> factor,
                             Strided<T> out);
  static void add_precise_product(Workspace& workspace, const DeviceCsr<T>& s, Strided<T> in,
                                  double* host_sums);
  static std::vector<double> squared_residuals(Workspace& workspace, const DeviceCsr<T>& s, Strided<T> in,
                                               Strided<T> expected, const ColumnFit& fit);
};

}  // namespace rankfold::cuda
