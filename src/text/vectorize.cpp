#include "text/vectorize.hpp"

#include "text/counts.hpp"

namespace rankfold {

Dataset vectorize(const Corpus& corpus, const TextOptions& options, const Monitor& monitor) {
  auto labels = std::make_shared<TextLabels>();
  labels->stop_words = parse_stop_words(options.stop_words);
  TermCounts counts = count_terms(corpus, labels->stop_words, monitor);
  labels->vocabulary = std::move(counts.vocabulary);
  labels->document_ids = corpus.ids;
  labels->weighting = name_of(options.weighting);
  labels->idf = apply_weighting(options.weighting, counts.matrix);
  return {SparseMatrix(std::move(counts.matrix)), std::move(labels)};
}

}  // namespace rankfold
