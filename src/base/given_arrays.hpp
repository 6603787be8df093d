#pragma once

#include <functional>

#include "base/host_matrix.hpp"

namespace rankfold {

/// Checks arrays in host memory, and borrows them or shares them with their `owner` where it can.
HostMatrix matrix_from_arrays(const GivenArrays& given, std::shared_ptr<const void> owner = nullptr);

using Download = std::function<void(const void* from, Index bytes, void* to)>;

/// The same for a copy of arrays that are on a GPU.
HostMatrix matrix_from_download(GivenArrays given, const Download& download);

}  // namespace rankfold
