#include "text/weighting.hpp"

#include <cmath>

#include "base/parallel.hpp"

namespace rankfold {
namespace {

/// scikit-learn's: log((1 + documents) / (1 + documents with the term)) + 1.
std::vector<double> smoothed_idf(const CsrView<double>& counts) {
  const std::vector<Index> frequencies = column_lengths(counts);
  std::vector<double> idf(counts.cols);
  parallel_ranges(counts.cols, kElementGrain / 8, [&](Range terms) {
    for (Index term = terms.begin; term < terms.end; ++term) {
      idf[term] =
          std::log(static_cast<double>(1 + counts.rows) / static_cast<double>(1 + frequencies[term])) + 1;
    }
  });
  return idf;
}

void scale_terms_and_normalize(const std::vector<double>& factors, Csr<double>& matrix) {
  const CsrView<double> view = matrix.view();
  parallel_rows(view, [&](Range rows) {
    double* values = matrix.values.data();
    for (Index row = rows.begin; row < rows.end; ++row) {
      const Range entries = view.row(row);
      double squares = 0;
      for (Index at = entries.begin; at < entries.end; ++at) {
        values[at] *= factors[view.columns[at]];
        squares += values[at] * values[at];
      }
      const double norm = std::sqrt(squares);
      for (Index at = entries.begin; at < entries.end; ++at) values[at] /= norm;
    }
  });
}

}  // namespace

std::string_view name_of(Weighting weighting) { return weighting == Weighting::tfidf ? "tfidf" : "count"; }

std::vector<double> apply_weighting(Weighting weighting, Csr<double>& counts) {
  if (weighting == Weighting::count) return {};
  std::vector<double> idf = smoothed_idf(counts.view());
  scale_terms_and_normalize(idf, counts);
  return idf;
}

}  // namespace rankfold
