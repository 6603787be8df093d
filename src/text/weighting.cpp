// docs/cli.md gives the formulas.
#include "text/weighting.hpp"

#include <fmt/core.h>

#include <atomic>
#include <cmath>

namespace rankfold {
namespace {

// Lucene's constants.
constexpr double kBm25Saturation = 1.2;
constexpr double kBm25LengthShare = 0.75;

/// factor(the number of documents that have the term) for each term.
template <class Factor>
std::vector<double> by_frequency(const AnyMatrixView& counts, const Factor& factor) {
  std::vector<double> factors = std::visit(
      [](const auto& view) {
        return sum_by_column(view, [](Index /*term*/, double count) { return count != 0 ? 1.0 : 0.0; });
      },
      counts);
  parallel_ranges(std::ssize(factors), kElementGrain / 8, [&](Range terms) {
    for (Index term = terms.begin; term < terms.end; ++term) factors[term] = factor(factors[term]);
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

void normalize(std::span<double> row, RowNorm kind) {
  if (kind == RowNorm::none || row.empty()) return;
  const auto size = [&] {
    double sum = 0;
    for (const double value : row) sum += kind == RowNorm::l2 ? value * value : std::abs(value);
    return sum;
  };
  double sum = size();
  if (!std::isnormal(sum)) {
    const double largest =
        std::abs(*std::ranges::max_element(row, {}, [](double value) { return std::abs(value); }));
    if (largest == 0) return;
    for (double& value : row) value /= largest;
    sum = size();
  }
  const double norm = kind == RowNorm::l2 ? std::sqrt(sum) : sum;
  for (double& value : row) value /= norm;
}

/// Calls weigh(a row's terms, its values) for each row, and drops any zeros that this makes.
template <class Weigh>
HostMatrix weigh_rows(Csr<double> counts, const Weigh& weigh) {
  const CsrView<double> view = counts.view();
  std::atomic<bool> has_zeros = false;
  parallel_rows(view, [&](Range rows) {
    for (Index row = rows.begin; row < rows.end; ++row) {
      const std::span values(counts.values.data() + view.offsets[row], view.row(row).size());
      weigh(view.columns + view.offsets[row], values);
      if (std::ranges::count(values, 0.0) > 0) has_zeros = true;
    }
  });
  return HostMatrix(has_zeros ? sparse_copy<double>(view) : std::move(counts));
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
  normalize(row, RowNorm::l2);
}

}  // namespace

TermWeights learn_weights(Weighting weighting, const CsrView<double>& counts) {
  const auto n = static_cast<double>(counts.rows);
  switch (weighting) {
    case Weighting::tfidf:
      return {weighting, inverse_frequencies(counts, true)};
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
  if (weights.weighting == Weighting::count) return HostMatrix(std::move(counts));
  return weigh_rows(std::move(counts),
                    [&](const ColumnIndex* terms, std::span<double> row) { weigh_row(weights, terms, row); });
}

std::vector<double> inverse_frequencies(const AnyMatrixView& counts, bool smooth) {
  const double extra = smooth ? 1 : 0;
  const double n = std::visit([](const auto& view) { return static_cast<double>(view.rows); }, counts);
  // Without smoothing, a term that never occurs counts as occurring once, which keeps its factor finite.
  return by_frequency(counts,
                      [=](double df) { return std::log((n + extra) / std::max(df + extra, 1.0)) + 1; });
}

HostMatrix apply_tfidf(const TfidfRecipe& recipe, const HostMatrix& counts) {
  if (recipe.sublinear) counts.require_non_negative("sublinear_tf");
  return weigh_rows(sparse_copy<double>(counts.view()), [&](const ColumnIndex* terms, std::span<double> row) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      row[i] = (recipe.sublinear ? 1 + std::log(row[i]) : row[i]) *
               (recipe.idf != nullptr ? recipe.idf[terms[i]] : 1);
    }
    normalize(row, recipe.norm);
  });
}

Csr<double> counts_of(const HostMatrix& matrix) {
  matrix.require_non_negative("--weight");
  return sparse_copy<double>(matrix.view());
}

bool has_only_whole_numbers(const HostMatrix& matrix) {
  return std::visit(
      [](const auto& view) {
        return std::all_of(view.values, view.values + view.nonzeros(),
                           [](auto value) { return value == std::floor(value); });
      },
      matrix.view());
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
  terms->weights.whole_counts = has_only_whole_numbers(counts.matrix);
  return {apply_weights(terms->weights, std::move(entries)), terms, counts.document_ids};
}

}  // namespace rankfold
