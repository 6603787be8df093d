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
};

/// `stop_words` are distinct tokens. Throws, with the cause, if no term is left.
TermCounts count_terms(const Corpus& corpus, const std::vector<std::string>& stop_words,
                       const Monitor& monitor);

}  // namespace rankfold
