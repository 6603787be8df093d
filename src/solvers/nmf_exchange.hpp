// NNDSVD keeps one sign of each singular vector, so it can lose a strong topic, and no descent finds that
// again. A fit that has converged therefore looks for topics that would explain more than its weakest.
#pragma once

#include "solvers/nmf.hpp"

namespace rankfold {

/// The topics that are tried. Their blocks must fit in the room of a descent's second copy of the factors.
inline constexpr Index kCandidateTopics = 16;

inline bool exchanges_topics(const NmfOptions& options) {
  return options.start == NmfStart::automatic && options.rule() == UpdateRule::hals &&
         !options.is_penalized() && options.rank >= kCandidateTopics;
}

/// The squared lengths of the rows of terms · weights.
template <class T>
std::vector<double> term_energies(Backend<T>& backend, const BlockView<T>& terms, const SmallMatrix& weights);

/// A copy with such topics in place of the weakest, if there are any. `svd_energies` are the term_energies of
/// V Σ.
template <class T>
std::optional<Factors<T>> exchanged(const NmfObjective<T>& objective, const Factors<T>& factors,
                                    std::vector<double> svd_energies);

}  // namespace rankfold
