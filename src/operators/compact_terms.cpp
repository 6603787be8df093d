#include "operators/compact_terms.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "base/parallel.hpp"

namespace rankfold {
namespace {

/// Past this length, a mispredicted end of a loop is a small part of its cost.
constexpr Index kLongColumn = 128;
constexpr ColumnIndex kPrivate = -1;

/// Numbers the columns of at least `shortest` entries, longest first, and returns how many there are.
template <class T>
Index number_shared_columns(const std::vector<Index>& lengths, Index shortest, Buffer<ColumnIndex>& targets,
                            Buffer<T>& shares) {
  const auto group_of = [](Index length) { return kLongColumn - std::min(length, kLongColumn); };
  std::array<Index, kLongColumn + 1> next{};
  for (const Index length : lengths) ++next[group_of(length)];
  std::exclusive_scan(next.begin(), next.end(), next.begin(), Index{0});
  const Index shared = next[group_of(shortest - 1)];
  for (Index col = 0; col < std::ssize(lengths); ++col) {
    const auto place = static_cast<ColumnIndex>(next[group_of(lengths[col])]++);
    const ColumnIndex unshared = lengths[col] == 1 ? kPrivate : 0;
    targets[col] = lengths[col] >= shortest ? place : unshared;
    shares[col] = lengths[col] >= shortest ? 1 : 0;
  }
  return shared;
}

}  // namespace

template <class T>
std::optional<CompactTerms<T>> CompactTerms<T>::of(const HostMatrix& matrix, Compaction compaction) {
  if (compaction == Compaction::none) return std::nullopt;
  const bool merges = compaction == Compaction::merge;
  if (const auto* x = std::get_if<CsrView<float>>(&matrix.view())) return of(*x, matrix.scale(), merges);
  if (const auto* x = std::get_if<CsrView<double>>(&matrix.view())) return of(*x, matrix.scale(), merges);
  return std::nullopt;
}

template <class T>
template <class Value>
std::optional<CompactTerms<T>> CompactTerms<T>::of(const CsrView<Value>& x, double scale, bool merges) {
  if (x.nonzeros() > kLongColumn / 2 * x.cols) return std::nullopt;
  CompactTerms result;
  result.expansion_ =
      std::make_shared<TermExpansion<T>>(TermExpansion<T>{Buffer<ColumnIndex>(x.cols), Buffer<T>(x.cols)});
  Buffer<ColumnIndex>& targets = result.expansion_->targets;
  Index cols = number_shared_columns(column_lengths(x), merges ? 2 : 1, targets, result.expansion_->shares);

  Buffer<Index> offsets(x.rows + 1);
  Buffer<ColumnIndex> private_columns(x.rows);
  parallel_rows(x, [&](Range rows) {
    for (Index row = rows.begin; row < rows.end; ++row) {
      const Index count = std::count_if(x.columns + x.offsets[row], x.columns + x.offsets[row + 1],
                                        [&](ColumnIndex col) { return targets[col] == kPrivate; });
      private_columns[row] = count > 0 ? 1 : 0;
      offsets[row + 1] = x.row(row).size() - count + private_columns[row];
    }
  });
  for (ColumnIndex& column : private_columns) cols += std::exchange(column, static_cast<ColumnIndex>(cols));
  if (cols == 0) return std::nullopt;

  result.compact_ = Csr<T>::from_row_lengths(std::move(offsets), cols);
  result.fill(x, scale, private_columns);
  return result;
}

template <class T>
template <class Value>
void CompactTerms<T>::fill(const CsrView<Value>& matrix, double scale,
                           const Buffer<ColumnIndex>& private_columns) {
  // A copy to read, since each write to the original would take its cache line away from the other threads.
  const std::vector<ColumnIndex> targets(expansion_->targets.begin(), expansion_->targets.end());
  parallel_rows(matrix, [&](Range rows) {
    std::vector<Index> private_entries;
    for (Index row = rows.begin; row < rows.end; ++row) {
      const Range entries = matrix.row(row);
      if (std::ssize(private_entries) < entries.size()) private_entries.resize(entries.size());
      // Without a branch: every entry is written both ways, and only one of the two cursors moves on. A
      // private entry's slot is always there, because the merged column comes last.
      Index slot = compact_.offsets[row];
      Index count = 0;
      for (Index at = entries.begin; at < entries.end; ++at) {
        const ColumnIndex target = targets[matrix.columns[at]];
        compact_.columns[slot] = target;
        compact_.values[slot] = static_cast<T>(scale * matrix.values[at]);
        private_entries[count] = at;
        // By the sign bit, which the compiler cannot turn back into a branch.
        const Index is_private = static_cast<std::uint32_t>(target) >> 31;
        slot += 1 - is_private;
        count += is_private;
      }
      if (count == 0) continue;

      const std::span<const Index> merged(private_entries.data(), count);
      double squares = 0;
      for (const Index at : merged) squares += (scale * matrix.values[at]) * (scale * matrix.values[at]);
      const double norm = squares >= std::numeric_limits<double>::min() ? std::sqrt(squares) : 0;
      compact_.columns[slot] = private_columns[row];
      compact_.values[slot] = static_cast<T>(norm);
      for (const Index at : merged) {
        expansion_->targets[matrix.columns[at]] = private_columns[row];
        expansion_->shares[matrix.columns[at]] =
            static_cast<T>(norm > 0 ? scale * matrix.values[at] / norm : 1 / std::sqrt(count));
      }
    }
  });
}

template <class T>
DenseMatrix<T> TermExpansion<T>::expand(const Strided<T>& factor) const {
  DenseMatrix<T> result(targets.size(), factor.cols);
  parallel_ranges(result.rows(), kElementGrain / factor.cols, [&](Range terms) {
    for (Index term = terms.begin; term < terms.end; ++term) {
      __builtin_prefetch(factor.row(targets[std::min(term + 8, terms.end - 1)]));
      const T* source = factor.row(targets[term]);
      std::transform(source, source + factor.cols, result.row(term),
                     [share = shares[term]](T value) { return share * value; });
    }
  });
  return result;
}

template <class T>
SmallMatrix TermExpansion<T>::compact(const SmallMatrix& factor, Index rows) const {
  SmallMatrix result(rows, factor.cols());
  for (Index term = 0; term < factor.rows(); ++term) {
    for (Index j = 0; j < factor.cols(); ++j) result(targets[term], j) += shares[term] * factor(term, j);
  }
  return result;
}

template struct TermExpansion<float>;
template struct TermExpansion<double>;
template class CompactTerms<float>;
template class CompactTerms<double>;

}  // namespace rankfold
