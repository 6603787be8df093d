#pragma once

#include <array>

#include "base/dataset.hpp"

namespace rankfold {

/// Two prepared random halves of the documents of a sparse matrix, without rare terms, and scaled so that
/// long documents and common terms do not drown the rest. Throws if they are too small for so many topics.
std::array<Dataset, 2> balanced_halves(const HostMatrix& matrix, Index topics, std::uint64_t seed);

}  // namespace rankfold
