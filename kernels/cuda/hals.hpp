#pragma once

#include "cuda/device_csr.hpp"
#include "cuda/grid.hpp"

namespace rankfold::cuda {

/// Backend::hals_update.
template <class T>
double hals_update(Workspace& workspace, const DeviceCsr<T>& s, const HalsStep<T>& step);

/// What a warp keeps for its row: the factor, the sparse product and the descent direction.
constexpr Index hals_state_size(Index rank) { return 3 * rank; }

}  // namespace rankfold::cuda
