#pragma once

#include "api/device.hpp"
#include "base/host_matrix.hpp"
#include "base/monitor.hpp"
#include "topics/recommendation.hpp"

namespace rankfold {

/// What a `high` of 0 stands for, if the corpus is large enough.
inline constexpr Index kUsualHighestK = 30;

/// Fits NMF to two random halves of the documents at each k from `low` to `high`, and tests each on the
/// other.
Choice choose_k(Device& device, const HostMatrix& matrix, Index low, Index high, std::uint64_t seed,
                const Monitor& monitor);

}  // namespace rankfold
