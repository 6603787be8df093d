#pragma once

#include "solvers/nmf_objective.hpp"

namespace rankfold {

/// The topics, and what stands for the documents that they have seen.
template <class T>
struct OnlineTopics {
  Block<T> terms;
  /// Those documents' weights, as the terms' update sees them.
  FactorSummary memory;
  Index documents_seen = 0;
};

/// Moves the topics towards one more batch, and returns its documents' weights.
template <class T>
Block<T> absorb_batch(const NmfObjective<T>& batch, OnlineTopics<T>& topics, std::uint64_t seed);

}  // namespace rankfold
