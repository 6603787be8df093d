#pragma once

#include <string_view>
#include <vector>

#include "base/csr.hpp"

namespace rankfold {

enum class Weighting { tfidf, count };

/// As --weight takes it.
std::string_view name_of(Weighting weighting);

/// Turns counts into weights, and returns the factor of each term if the weighting has one.
std::vector<double> apply_weighting(Weighting weighting, Csr<double>& counts);

}  // namespace rankfold
