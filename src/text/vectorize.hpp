#pragma once

#include "base/corpus.hpp"
#include "base/dataset.hpp"
#include "base/monitor.hpp"
#include "text/counts.hpp"
#include "text/stop_words.hpp"
#include "text/term_limits.hpp"

namespace rankfold {

struct TextOptions {
  Weighting weighting = Weighting::tfidf;
  TextRules rules{parse_stop_words(english_stop_words())};
  TermLimits limits;
  /// If not null, the columns, with rules of their own.
  std::shared_ptr<const TermLabels> vocabulary;
};

/// In the columns of `known`, by its rules.
TermCounts count_known_terms(const Corpus& corpus, const TermLabels& known, const Monitor& monitor);

/// Names the cause for which a corpus has no terms.
[[noreturn]] void refuse_as_empty(const std::string& source, const TextOptions& options, bool has_words);

/// Throws, with the cause, if no term is left.
Dataset vectorize(const Corpus& corpus, const TextOptions& options, const Monitor& monitor);

/// New documents in the columns and weights of a training matrix that had `columns` columns and these labels.
/// Terms that it did not have are left out.
Dataset vectorize_like(const std::shared_ptr<const TermLabels>& training, const Corpus& corpus,
                       const Monitor& monitor);
Dataset conform_to(const std::shared_ptr<const TermLabels>& training, Index columns, const Dataset& data,
                   bool said_weighted, const Monitor& monitor);

}  // namespace rankfold
