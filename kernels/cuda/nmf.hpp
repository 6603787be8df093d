#pragma once

#include "cuda/device_csr.hpp"
#include "cuda/grid.hpp"

namespace rankfold::cuda {

/// Backend::update_factor, with the sparse product fused into it.
template <class T>
double update_factor(Workspace& workspace, const DeviceCsr<T>& s, const FactorStep<T>& step);

/// The same for the Frobenius loss, from the `products` S · fixed.
template <class T>
double update_factor(Workspace& workspace, const Strided<T>& products, const FactorStep<T>& step);

/// What a warp keeps for its row: the factor, the sparse product and the descent direction.
constexpr Index nmf_state_size(Index rank) { return 3 * rank; }

}  // namespace rankfold::cuda
