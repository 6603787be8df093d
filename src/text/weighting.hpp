#pragma once

#include "base/dataset.hpp"

namespace rankfold {

// In all of these, the counts are positive: zeros are not stored.

TermWeights learn_weights(Weighting weighting, const CsrView<double>& counts);

/// A row's result depends on that row and the weights alone.
HostMatrix apply_weights(const TermWeights& weights, Csr<double> counts);

/// A matrix's entries as counts. Throws if it has a negative one.
Csr<double> counts_of(const HostMatrix& matrix);

bool has_only_whole_numbers(const HostMatrix& matrix);

enum class RowNorm { none, l1, l2 };

/// scikit-learn's variants of TF-IDF, for any matrix.
struct TfidfRecipe {
  /// One per term, or null for none.
  const double* idf = nullptr;
  /// Whether a count c becomes 1 + log c.
  bool sublinear = false;
  RowNorm norm = RowNorm::l2;
};

std::vector<double> inverse_frequencies(const AnyMatrixView& counts, bool smooth);
HostMatrix apply_tfidf(const TfidfRecipe& recipe, const HostMatrix& counts);

/// The dataset, whose entries are counts, with a weighting learnt from it.
Dataset weigh(const Dataset& counts, Weighting weighting);

}  // namespace rankfold
