#pragma once

#include "base/dataset.hpp"

namespace rankfold {

// In all of these, the counts are positive: zeros are not stored.

TermWeights learn_weights(Weighting weighting, const CsrView<double>& counts);

/// A row's result depends on that row and the weights alone.
HostMatrix apply_weights(const TermWeights& weights, Csr<double> counts);

/// A matrix's entries as counts. Throws if it has a negative one.
Csr<double> counts_of(const HostMatrix& matrix);

/// The dataset, whose entries are counts, with a weighting learnt from it.
Dataset weigh(const Dataset& counts, Weighting weighting);

}  // namespace rankfold
