#pragma once

#include "base/corpus.hpp"
#include "base/csr.hpp"
#include "base/monitor.hpp"

namespace rankfold {

struct TermCounts {
  /// Documents x terms, with ascending columns. The same for any number of threads.
  Csr<double> matrix;
  /// In UTF-8 byte order.
  StringList vocabulary;
  /// Stop words included.
  bool has_tokens = false;
};

/// `stop_words` are distinct tokens.
TermCounts count_terms(const Corpus& corpus, const std::vector<std::string>& stop_words,
                       const Monitor& monitor);

}  // namespace rankfold
