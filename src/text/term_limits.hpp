#pragma once

#include "base/dataset.hpp"

namespace rankfold {

/// A number of documents, or a share of them.
struct DocumentLimit {
  double value = 0;
  bool is_share = false;

  bool operator==(const DocumentLimit&) const = default;
};

struct TermLimits {
  DocumentLimit fewest_documents{1, false};
  DocumentLimit most_documents{1, true};
  /// Keeps this many of the commonest, and the earlier column among equals. Zero keeps all.
  Index most_terms = 0;

  bool operator==(const TermLimits&) const = default;
};

/// The counts without the terms outside the limits. Throws an error that names the limit if none is left.
Dataset limit_terms(const Dataset& counts, const TermLimits& limits);

}  // namespace rankfold
