#pragma once

#include <numeric>
#include <span>
#include <vector>

#include "base/buffer.hpp"
#include "base/parallel.hpp"

namespace rankfold {

/// Compressed sparse rows in someone else's host memory.
template <class T>
struct CsrView {
  using Value = T;

  Index rows = 0;
  Index cols = 0;
  const Index* offsets = nullptr;
  const ColumnIndex* columns = nullptr;
  const T* values = nullptr;

  [[nodiscard]] Index nonzeros() const { return offsets[rows]; }
  [[nodiscard]] Range row(Index i) const { return {offsets[i], offsets[i + 1]}; }
  [[nodiscard]] std::span<const Index> row_offsets() const { return {offsets, offsets + rows + 1}; }
};

/// Compressed sparse rows that own their arrays, which start uninitialised.
template <class T>
struct Csr {
  Index cols = 0;
  Buffer<Index> offsets;
  Buffer<ColumnIndex> columns;
  Buffer<T> values;

  Csr() = default;
  Csr(Index rows, Index column_count, Index nonzeros)
      : cols(column_count), offsets(rows + 1), columns(nonzeros), values(nonzeros) {}

  /// `lengths` holds the length of row i at i + 1, and becomes the offsets.
  static Csr from_row_lengths(Buffer<Index> lengths, Index column_count) {
    lengths[0] = 0;
    std::partial_sum(lengths.begin(), lengths.end(), lengths.begin());
    Csr result(0, column_count, lengths[lengths.size() - 1]);
    result.offsets = std::move(lengths);
    return result;
  }

  [[nodiscard]] CsrView<T> view() const {
    return {offsets.size() - 1, cols, offsets.data(), columns.data(), values.data()};
  }
};

/// The number of entries in each column.
template <class T>
std::vector<Index> column_lengths(const CsrView<T>& matrix);

/// The transpose, with ascending columns in each row.
template <class T>
Csr<T> transpose(const CsrView<T>& matrix);

/// The same matrix with strictly ascending columns in each row.
template <class T>
Csr<T> sort_and_sum(const CsrView<T>& matrix);

}  // namespace rankfold
