#pragma once

#include "base/host_matrix.hpp"
#include "operators/operator.hpp"

namespace rankfold {

/// ‖scale · X - W H‖² in about 32 digits. Its three terms cancel when a fit is nearly exact, or when one huge
/// entry or column holds nearly all of ‖X‖².
template <class T>
double precise_squared_error(const HostMatrix& matrix, const PerSide<DenseMatrix<T>>& factors);

/// What ‖scale · X‖² would be if every entry had the typical size, so that a few huge ones do not count.
double typical_squared_norm(const HostMatrix& matrix);

}  // namespace rankfold
