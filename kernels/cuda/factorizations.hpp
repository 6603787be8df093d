// cuSOLVER. Backend describes these functions.
#pragma once

#include "api/backend.hpp"
#include "cuda/memory.hpp"

namespace rankfold::cuda {

template <class T>
SmallMatrix householder_qr(Workspace& workspace, Strided<T> block);

std::optional<SmallMatrix> cholesky(Workspace& workspace, const SmallMatrix& matrix);
SymmetricEigen symmetric_eigen(Workspace& workspace, const SmallMatrix& matrix);
SmallSvd square_svd(Workspace& workspace, const SmallMatrix& matrix);

/// The library scratch that the three small problems need at this order.
Index small_problem_bytes(const Gpu& gpu, Index order);

}  // namespace rankfold::cuda
