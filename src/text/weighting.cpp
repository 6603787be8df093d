// docs/cli.md gives the formulas.
#include "text/weighting.hpp"

#include <fmt/core.h>

#include <cmath>

namespace rankfold {
namespace {

// Lucene's constants.
constexpr double kBm25Saturation = 1.2;
constexpr double kBm25LengthShare = 0.75;

/// factor(the number of documents that have the term) for each term.
template <class Factor>
std::vector<double> by_frequency(const CsrView<double>& counts, const Factor& factor) {
  const std::vector<Index> frequencies = column_lengths(counts);
  std::vector<double> factors(counts.cols);
  parallel_ranges(counts.cols, kElementGrain / 8, [&](Range terms) {
    for (Index term = terms.begin; term < terms.end; ++term)
      factors[term] = factor(static_cast<double>(frequencies[term]));
  });
  return factors;
}

std::vector<double> entropy_factors(const CsrView<double>& counts) {
  const std::vector<double> totals =
      sum_by_column(counts, [](Index /*term*/, double count) { return count; });
  std::vector<double> factors = sum_by_column(counts, [&](Index term, double count) {
    return count / totals[term] * (std::log(count) - std::log(totals[term]));
  });
  for (double& factor : factors) factor = 1 + factor / std::log(counts.rows + 1);
  return factors;
}

void make_unit_length(std::span<double> row) {
  double squares = 0;
  for (const double value : row) squares += value * value;
  if (!std::isnormal(squares) && !row.empty()) {
    const double largest = *std::ranges::max_element(row);
    if (largest == 0) return;
    for (double& value : row) value /= largest;
    squares = std::inner_product(row.begin(), row.end(), row.begin(), 0.0);
  }
  const double norm = std::sqrt(squares);
  for (double& value : row) value /= norm;
}

void weigh_row(const TermWeights& weights, const ColumnIndex* terms, std::span<double> row) {
  const auto length = [&] { return std::accumulate(row.begin(), row.end(), 0.0); };
  const auto weigh_each = [&](const auto& local) {
    for (std::size_t i = 0; i < row.size(); ++i) row[i] = local(row[i]) * weights.factors[terms[i]];
  };
  switch (weights.weighting) {
    case Weighting::count:
      return;
    case Weighting::binary:
      return std::fill(row.begin(), row.end(), 1);
    case Weighting::plain_tfidf:
      return weigh_each([total = length()](double count) { return count / total; });
    case Weighting::bm25: {
      const double half =
          kBm25Saturation * (1 - kBm25LengthShare + kBm25LengthShare * length() / weights.mean_length);
      return weigh_each([half](double count) { return (kBm25Saturation + 1) * count / (count + half); });
    }
    case Weighting::log_entropy:
      weigh_each([](double count) { return std::log1p(count); });
      break;
    case Weighting::tfidf:
      weigh_each(std::identity());
  }
  make_unit_length(row);
}

}  // namespace

TermWeights learn_weights(Weighting weighting, const CsrView<double>& counts) {
  const auto n = static_cast<double>(counts.rows);
  switch (weighting) {
    case Weighting::tfidf:
      return {weighting, by_frequency(counts, [n](double df) { return std::log((1 + n) / (1 + df)) + 1; })};
    case Weighting::plain_tfidf:
      return {weighting, by_frequency(counts, [n](double df) { return df > 0 ? std::log(n / df) : 0; })};
    case Weighting::log_entropy:
      return {weighting, entropy_factors(counts)};
    case Weighting::bm25:
      return {weighting, by_frequency(counts, [n](double df) { return std::log((n + 1) / (df + 0.5)); }),
              std::accumulate(counts.values, counts.values + counts.nonzeros(), 0.0) / n};
    default:
      return {weighting};
  }
}

HostMatrix apply_weights(const TermWeights& weights, Csr<double> counts) {
  const CsrView<double> view = counts.view();
  parallel_rows(view, [&](Range rows) {
    for (Index row = rows.begin; row < rows.end; ++row) {
      const Range entries = view.row(row);
      weigh_row(weights, view.columns + entries.begin,
                {counts.values.data() + entries.begin, counts.values.data() + entries.end});
    }
  });
  // A term that is in every document has no weight under plain-tfidf.
  const bool has_zeros = std::ranges::find(weights.factors, 0.0) != weights.factors.end();
  return HostMatrix(has_zeros ? sparse_copy<double>(view) : std::move(counts));
}

Csr<double> counts_of(const HostMatrix& matrix) {
  matrix.require_non_negative("--weight");
  return sparse_copy<double>(matrix.view());
}

Dataset weigh(const Dataset& counts, Weighting weighting) {
  const Weighting present = counts.terms->weights.weighting;
  if (weighting == present) return counts;
  if (present != Weighting::count) {
    throw Error(
        ErrorKind::invalid_argument,
        fmt::format("the matrix already has {} weights; leave out --weight, or save it with --weight count",
                    kWeightingNames.at(static_cast<int>(present))));
  }
  Csr<double> entries = counts_of(counts.matrix);
  auto terms = std::make_shared<TermLabels>(*counts.terms);
  terms->weights = learn_weights(weighting, entries.view());
  return {apply_weights(terms->weights, std::move(entries)), terms, counts.document_ids};
}

}  // namespace rankfold
