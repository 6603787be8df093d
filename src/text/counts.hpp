#pragma once

#include "base/corpus.hpp"
#include "base/dataset.hpp"
#include "base/monitor.hpp"

namespace rankfold {

struct TermCounts {
  /// Documents x terms, with ascending columns. The same for any number of threads.
  Csr<double> matrix;
  /// In UTF-8 byte order.
  StringList vocabulary;
  /// Stop words included.
  bool has_words = false;
};

/// It applies every rule but the stemmer.
TermCounts count_terms(const Corpus& corpus, const TextRules& rules, const Monitor& monitor);

}  // namespace rankfold
