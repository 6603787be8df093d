// The steps of rankfold_vectorize, one at a time.
#include "capi/boundary.hpp"
#include "text/term_limits.hpp"
#include "text/vectorize.hpp"
#include "text/weighting.hpp"

using namespace rankfold;
using namespace rankfold::capi;

rankfold_status rankfold_vocabulary_create(const char* terms, size_t bytes,
                                           rankfold_vocabulary** vocabulary) {
  return guard([&] {
    rankfold_vocabulary*& result = output(vocabulary, "vocabulary");
    std::string_view rest(require(terms, "terms"), bytes);
    if (!rest.ends_with('\0'))
      throw Error(ErrorKind::invalid_argument, "a vocabulary needs terms that each end with a NUL");
    auto labels = std::make_shared<TermLabels>();
    for (; !rest.empty(); rest.remove_prefix(rest.find('\0') + 1)) labels->vocabulary.push_back(rest.data());
    result = new rankfold_vocabulary{std::move(labels)};
  });
}

void rankfold_vocabulary_free(rankfold_vocabulary* vocabulary) { delete vocabulary; }

rankfold_status rankfold_count(rankfold_context* context, const rankfold_corpus* corpus,
                               const rankfold_vocabulary* vocabulary, rankfold_matrix** counts) {
  return guard(context, [&](const Monitor& monitor) {
    rankfold_matrix*& result = output(counts, "counts");
    result = new rankfold_matrix{vectorize_like(require(vocabulary, "vocabulary")->labels,
                                                *require(corpus, "corpus"), monitor.without_warnings())};
  });
}

const char* rankfold_matrix_terms(const rankfold_matrix* matrix, size_t* bytes) {
  return terms_of(matrix != nullptr ? matrix->terms.get() : nullptr, bytes);
}

const char* rankfold_model_terms(const rankfold_model* model, size_t* bytes) {
  return terms_of(model != nullptr ? model->term_labels.get() : nullptr, bytes);
}

void rankfold_term_limits_init(rankfold_term_limits* limits, size_t size) {
  write_struct({.min_df = 1, .max_df = 1, .max_df_is_share = 1}, limits, size);
}

rankfold_status rankfold_matrix_limit_terms(rankfold_context* context, const rankfold_matrix* counts,
                                            const rankfold_term_limits* limits, rankfold_matrix** matrix) {
  return guard(context, [&](const Monitor& /*monitor*/) {
    rankfold_matrix*& result = output(matrix, "matrix");
    rankfold_term_limits given{};
    rankfold_term_limits_init(&given, sizeof given);
    given = read_struct(require(limits, "limits"), given);
    result = new rankfold_matrix{
        limit_terms(*require(counts, "counts"), {{given.min_df, given.min_df_is_share != 0},
                                                 {given.max_df, given.max_df_is_share != 0},
                                                 at_least(given.max_terms, 0, "max_terms")})};
  });
}

rankfold_status rankfold_idf(rankfold_context* context, const rankfold_matrix* counts, int smooth,
                             double* idf) {
  return guard(context, [&](const Monitor& /*monitor*/) {
    std::ranges::copy(inverse_frequencies(require(counts, "counts")->matrix.view(), smooth != 0),
                      require(idf, "idf"));
  });
}

rankfold_status rankfold_tfidf(rankfold_context* context, const rankfold_matrix* counts, const double* idf,
                               int sublinear, rankfold_norm norm, rankfold_matrix** matrix) {
  return guard(context, [&](const Monitor& /*monitor*/) {
    rankfold_matrix*& result = output(matrix, "matrix");
    const TfidfRecipe recipe{idf, sublinear != 0,
                             static_cast<RowNorm>(enumerator(norm, RANKFOLD_NORM_L2, "norm"))};
    result = new rankfold_matrix{{.matrix = apply_tfidf(recipe, require(counts, "counts")->matrix),
                                  .document_ids = counts->document_ids}};
  });
}
