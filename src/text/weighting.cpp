#include "text/weighting.hpp"

#include <cmath>

#include "base/parallel.hpp"

namespace rankfold {
namespace {

/// scikit-learn's: log((1 + documents) / (1 + documents with the term)) + 1.
std::vector<double> smoothed_idf(const CsrView<double>& counts) {
  const Index tasks = task_count(counts.nonzeros(), std::max(counts.cols, kElementGrain));
  std::vector<std::vector<std::uint32_t>> frequencies(tasks);
  parallel_for(tasks, [&](Index task) {
    frequencies[task].resize(counts.cols);
    const Range entries = even_share(counts.nonzeros(), task, tasks);
    for (Index at = entries.begin; at < entries.end; ++at) ++frequencies[task][counts.columns[at]];
  });
  std::vector<double> idf(counts.cols);
  parallel_ranges(counts.cols, kElementGrain / 8, [&](Range terms) {
    for (Index term = terms.begin; term < terms.end; ++term) {
      double frequency = 0;
      for (const auto& part : frequencies) frequency += part[term];
      idf[term] = std::log((1 + static_cast<double>(counts.rows)) / (1 + frequency)) + 1;
    }
  });
  return idf;
}

void scale_terms_and_normalize(const std::vector<double>& factors, Csr<double>& matrix) {
  const CsrView<double> view = matrix.view();
  const Index tasks = task_count(view.nonzeros(), kElementGrain);
  parallel_for(tasks, [&](Index task) {
    const Range rows = weighted_share(view.row_offsets(), 1, task, tasks);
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
