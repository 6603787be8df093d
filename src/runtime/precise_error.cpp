#include "runtime/precise_error.hpp"

#include <cmath>

namespace rankfold {
namespace {

/// An unevaluated sum of two doubles (Dekker, 1971).
struct Wide {
  double high = 0;
  double low = 0;

  void add(const Wide& other) {
    const double sum = high + other.high;
    const double part = sum - high;
    const double error = (high - (sum - part)) + (other.high - part) + low + other.low;
    high = sum + error;
    low = error - (high - sum);
  }

  void add_product(const Wide& a, const Wide& b) {
    const double product = a.high * b.high;
    add({product, std::fma(a.high, b.high, -product) + a.high * b.low + a.low * b.high});
  }
};

/// Sums term(item, its sum) over the items, in parallel and in a fixed order.
template <class Term>
Wide wide_sum(Index items, const Term& term) {
  std::vector<Wide> parts(items);
  parallel_ranges(items, 16, [&](Range share) {
    for (Index item = share.begin; item < share.end; ++item) term(item, parts[item]);
  });
  Wide total;
  for (const Wide& part : parts) total.add(part);
  return total;
}

template <class T>
Wide column_product(const DenseMatrix<T>& factor, Range rows, Index first, Index second) {
  Wide sum;
  for (Index i = rows.begin; i < rows.end; ++i) sum.add_product({factor(i, first)}, {factor(i, second)});
  return sum;
}

}  // namespace

template <class T>
double precise_squared_error(const HostMatrix& matrix, const PerSide<DenseMatrix<T>>& factors) {
  const Index rank = factors.terms.cols();
  std::vector<Wide> term_gram(rank * rank);
  parallel_for(rank * rank, [&](Index pair) {
    term_gram[pair] = column_product(factors.terms, {0, factors.terms.rows()}, pair / rank, pair % rank);
  });
  // Σ x · (x - 2 · fitted x) over the stored entries, and ⟨Wᵀ W, H Hᵀ⟩.
  Wide own;
  matrix.visit_pieces([&](const AnyMatrixView& piece, Range rows) {
    own.add(wide_sum(rows.size(), [&](Index row, Wide& sum) {
      const auto add_entry = [&](Index col, double value) {
        Wide rest{matrix.scale() * value};
        for (Index j = 0; j < rank; ++j)
          rest.add_product({-2.0 * factors.documents(rows.begin + row, j)}, {factors.terms(col, j)});
        sum.add_product({matrix.scale() * value}, rest);
      };
      std::visit([&](const auto& view) { for_each_in_row(view, row, add_entry); }, piece);
    }));
    own.add(wide_sum(rank * rank, [&](Index pair, Wide& sum) {
      sum.add_product(column_product(factors.documents, rows, pair / rank, pair % rank), term_gram[pair]);
    }));
    drop_pages(bytes_of(factors.documents.row(rows.begin), rows.size() * rank));
  });
  Wide total;
  for (const double part : {own.high, own.low}) {
    for (const double value : matrix.group().each(part)) total.add({value});
  }
  return std::max(total.high, 0.0);
}

template double precise_squared_error(const HostMatrix&, const PerSide<DenseMatrix<float>>&);
template double precise_squared_error(const HostMatrix&, const PerSide<DenseMatrix<double>>&);

double typical_squared_norm(const HostMatrix& matrix) {
  constexpr Index kSamples = 1021;
  const Index entries = matrix.nonzeros();
  std::vector<Index> places(std::min(entries, kSamples));
  for (Index i = 0; i < std::ssize(places); ++i)
    places[i] = entries <= kSamples ? i : i * (entries - 1) / kSamples;
  std::vector<double> sizes;
  for (const MatrixEntry& entry : matrix.entries_at(places)) {
    if (entry.value != 0) sizes.push_back(matrix.scale() * std::abs(entry.value));
  }
  if (sizes.empty()) return matrix.scaled_squared_norm();
  const auto median = sizes.begin() + std::ssize(sizes) / 2;
  std::ranges::nth_element(sizes, median);
  return std::min(matrix.scaled_squared_norm(), *median * *median * static_cast<double>(entries));
}

}  // namespace rankfold
