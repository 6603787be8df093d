#include "text/vectorize.hpp"

#include <fmt/core.h>
#include <tsl/robin_map.h>

#include "text/counts.hpp"
#include "text/weighting.hpp"

namespace rankfold {
namespace {

/// The matrix, whose columns are `terms`, in the columns `training`.
template <class View>
Csr<double> in_training_columns(const View& matrix, const StringList& terms, const TermLabels& training,
                                const Monitor& monitor) {
  const auto index = training.cache.get("", [&] {
    tsl::robin_map<std::string_view, Index> columns(2 * training.vocabulary.size());
    for (Index col = 0; col < training.vocabulary.size(); ++col)
      columns.emplace(training.vocabulary[col], col);
    return columns;
  });
  std::vector<Index> places(terms.size());
  parallel_ranges(terms.size(), kElementGrain / 8, [&](Range share) {
    for (Index col = share.begin; col < share.end; ++col) {
      const auto found = index->find(terms[col]);
      places[col] = found != index->end() ? found->second : -1;
    }
  });
  Csr<double> result =
      sparse_copy<double>(matrix, 1, training.vocabulary.size(), [&](Index col) { return places[col]; });
  if (result.view().nonzeros() == 0) monitor.warn("the new documents have none of the model's terms");
  return result;
}

}  // namespace

Dataset vectorize(const Corpus& corpus, const TextOptions& options, const Monitor& monitor) {
  auto terms = std::make_shared<TermLabels>();
  TermCounts counts =
      count_terms(corpus, terms->stop_words.emplace(parse_stop_words(options.stop_words)), monitor);
  if (counts.vocabulary.size() == 0) {
    throw Error(ErrorKind::invalid_input,
                fmt::format("{} has no terms: {}", corpus.source,
                            counts.has_tokens ? "every word is a stop word (--stop-words none keeps them)"
                                              : "no document holds a word of two or more letters or digits"));
  }
  terms->vocabulary = std::move(counts.vocabulary);
  terms->weights = learn_weights(options.weighting, counts.matrix.view());
  return {apply_weights(terms->weights, std::move(counts.matrix)), terms,
          std::make_shared<StringList>(corpus.ids)};
}

Dataset vectorize_like(const std::shared_ptr<const TermLabels>& training, const Corpus& corpus,
                       const Monitor& monitor) {
  if (training->vocabulary.size() == 0) {
    throw Error(
        ErrorKind::invalid_input,
        "the model has no vocabulary, so it takes only matrices; fit it on text, or with --vocabulary");
  }
  // The stop words are not in the vocabulary, so they need no filter of their own.
  const TermCounts counts = count_terms(corpus, {}, monitor);
  return {apply_weights(training->weights,
                        in_training_columns(counts.matrix.view(), counts.vocabulary, *training, monitor)),
          training, std::make_shared<StringList>(corpus.ids)};
}

Dataset conform_to(const std::shared_ptr<const TermLabels>& training, Index columns, const Dataset& data,
                   bool said_weighted, const Monitor& monitor) {
  const TermLabels& own = *data.terms;
  const bool is_weighted = own.weights.weighting != Weighting::count;
  if (is_weighted && !(own.weights == training->weights)) {
    throw Error(ErrorKind::invalid_input,
                "the matrix has weights of its own, and not the model's; give the text, or save it with "
                "--weight count");
  }
  HostMatrix matrix = data.matrix;
  if (own.vocabulary.size() > 0 && training->vocabulary.size() > 0) {
    matrix = HostMatrix(std::visit(
        [&](const auto& view) { return in_training_columns(view, own.vocabulary, *training, monitor); },
        data.matrix.view()));
  } else if (matrix.cols() != columns) {
    throw Error(ErrorKind::invalid_input,
                fmt::format("the matrix has {} columns, but the model has {} terms", matrix.cols(), columns));
  }
  if (said_weighted || is_weighted || training->weights.weighting == Weighting::count)
    return {matrix, training, data.document_ids};
  if (training->weights.whole_counts && !has_only_whole_numbers(matrix)) {
    throw Error(ErrorKind::invalid_input,
                fmt::format("the model gives {} weights to counts, but the matrix has fractions; give "
                            "counts, or say --weighted if it "
                            "has those weights already",
                            kWeightingNames.at(static_cast<int>(training->weights.weighting))));
  }
  return {apply_weights(training->weights, counts_of(matrix)), training, data.document_ids};
}

}  // namespace rankfold
