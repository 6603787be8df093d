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

/// The limits on a term's documents, for a corpus of this size.
class FrequencyFilter {
 public:
  FrequencyFilter(const TermLimits& limits, Index documents);

  /// Whether a term in so many documents stays. It keeps count of those that do not.
  bool admits(double documents);

  /// Throws an error that names the limit if it has admitted none.
  void require_some() const;

 private:
  double fewest_;
  double most_;
  Index too_rare_ = 0;
  Index too_common_ = 0;
  bool has_admitted_ = false;
};

/// The counts without the terms outside the limits. Throws an error that names the limit if none is left.
Dataset limit_terms(const Dataset& counts, const TermLimits& limits);

}  // namespace rankfold
