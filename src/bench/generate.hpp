#pragma once

#include "base/host_matrix.hpp"
#include "base/monitor.hpp"

namespace rankfold {

struct CorpusShape {
  Index documents = 0;
  Index terms = 0;
  Index nonzeros = 0;
  /// 0 for as many as a real corpus of this size has.
  Index topics = 0;
  std::uint64_t seed = 0;
};

/// Counts with exactly this shape and planted topics, the same for any number of threads. As in real text,
/// the commonest 1% of terms hold about half the entries, the longest 1% of documents are over ten times the
/// median, and the singular values of the TF-IDF fall like i^-0.2.
HostMatrix generate_counts(const CorpusShape& shape, const Monitor& monitor);

}  // namespace rankfold
