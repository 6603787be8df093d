#pragma once

#include <vector>

#include "base/model.hpp"

namespace rankfold {

inline constexpr Index kCoherenceTerms = 10;

/// For each topic, the mean normalised pointwise mutual information of the pairs of its top terms, over the
/// documents of a matrix with the model's columns. It is zero for a topic with fewer than two terms.
std::vector<double> topic_coherence(const Model& model, const HostMatrix& matrix);

}  // namespace rankfold
