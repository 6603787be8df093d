#include "topics/halves.hpp"

#include <fmt/core.h>

#include <cmath>
#include <random>

namespace rankfold {
namespace {

/// A rarer term cannot show that it goes with others in both halves, and most terms are rarer.
constexpr double kFewestDocuments = 4;

Csr<float> without_rare_terms(const HostMatrix& matrix) {
  const std::vector<double> frequencies = matrix.column_sums({ColumnTerm::one});
  std::vector<Index> places(matrix.cols());
  Index terms = 0;
  for (Index col = 0; col < matrix.cols(); ++col)
    places[col] = frequencies[col] >= kFewestDocuments ? terms++ : -1;
  return std::visit(
      [&](const auto& x) {
        return sparse_copy<float>(x, matrix.scale(), terms, [&](Index col) { return places[col]; });
      },
      matrix.view());
}

/// Gives each row unit length, and then damps each column whose squared norm is large beside the mean. The
/// chance variation of one common term would otherwise outweigh a small topic.
void balance(Csr<float>& matrix) {
  const CsrView<float> x = matrix.view();
  parallel_rows(x, [&](Range rows) {
    for (Index row = rows.begin; row < rows.end; ++row) {
      double squares = std::numeric_limits<double>::min();
      for_each_in_row(x, row, [&](Index /*col*/, double value) { squares += value * value; });
      for (Index at = x.offsets[row]; at < x.offsets[row + 1]; ++at)
        matrix.values[at] = static_cast<float>(x.values[at] / std::sqrt(squares));
    }
  });
  std::vector<double> factors = sum_by_column(x, [](Index /*col*/, double value) { return value * value; });
  const double mean = std::accumulate(factors.begin(), factors.end(), 0.0) / static_cast<double>(x.cols);
  if (mean == 0)
    throw Error(ErrorKind::invalid_input,
                "the terms that several documents share are all zero, so there are no topics");
  for (double& factor : factors) factor = std::sqrt(mean / (factor + mean));
  for (Index at = 0; at < x.nonzeros(); ++at) matrix.values[at] *= static_cast<float>(factors[x.columns[at]]);
}

Dataset rows_of(const CsrView<float>& x, std::span<Index> rows) {
  std::ranges::sort(rows);
  Buffer<Index> lengths(std::ssize(rows) + 1);
  for (Index i = 0; i < std::ssize(rows); ++i) lengths[i + 1] = x.row(rows[i]).size();
  auto part = Csr<float>::from_row_lengths(std::move(lengths), x.cols);
  for (Index i = 0; i < std::ssize(rows); ++i) {
    const Range entries = x.row(rows[i]);
    std::copy_n(x.columns + entries.begin, entries.size(), part.columns.data() + part.offsets[i]);
    std::copy_n(x.values + entries.begin, entries.size(), part.values.data() + part.offsets[i]);
  }
  return {.matrix = HostMatrix(std::move(part)), .uploads = std::make_shared<Cache>()};
}

}  // namespace

std::array<Dataset, 2> balanced_halves(const HostMatrix& matrix, Index topics, std::uint64_t seed) {
  Csr<float> common = without_rare_terms(matrix);
  const Index half = matrix.rows() / 2;
  if (const Index most = std::min(half, common.cols); topics > most) {
    throw Error(ErrorKind::invalid_argument,
                fmt::format("the corpus is too small for a --range that reaches {}: at most {} topics can be "
                            "tested, as each half has {} documents, "
                            "and {} terms are in {} or more",
                            topics, most, half, common.cols, kFewestDocuments));
  }
  balance(common);
  std::vector<Index> rows(matrix.rows());
  std::iota(rows.begin(), rows.end(), 0);
  // Not std::shuffle, whose order differs between standard libraries.
  std::mt19937_64 random(seed);
  for (Index i = 1; i < matrix.rows(); ++i) std::swap(rows[i], rows[random() % (i + 1)]);
  return {rows_of(common.view(), std::span(rows).first(half)),
          rows_of(common.view(), std::span(rows).subspan(half))};
}

}  // namespace rankfold
