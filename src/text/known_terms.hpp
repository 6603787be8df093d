// Vocabularies that are settled before the documents are seen: a model's, or the user's.
#pragma once

#include "base/dataset.hpp"
#include "base/monitor.hpp"

namespace rankfold {

/// The column of each term in `known`, or -1.
std::vector<Index> known_columns(const StringList& terms, const TermLabels& known);

/// The matrix, whose columns are `terms`, in the columns of `known`. Other terms are left out.
Csr<double> in_known_columns(const AnyMatrixView& matrix, const StringList& terms, const TermLabels& known);

/// Labels for the user's own terms, which are normalised as the text will be and are never stop words.
/// Throws if two of them would share a column. `source` names the list.
std::shared_ptr<TermLabels> fixed_vocabulary(const StringList& terms, const std::string& source,
                                             TextRules rules, const Monitor& monitor);

}  // namespace rankfold
