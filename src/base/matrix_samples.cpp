// The parts of HostMatrix that need no copy of a matrix that is on a GPU or in parts.
#include "base/host_matrix.hpp"

namespace rankfold {
namespace {

MatrixEntry make_entry(Index row, Index col, double value) {
  return {static_cast<ColumnIndex>(row), static_cast<ColumnIndex>(col), value};
}

template <class View>
MatrixEntry entry_at(const View& x, Index place) {
  if constexpr (kIsDense<View>) {
    return make_entry(place / x.cols, place % x.cols, x.values[place]);
  } else {
    return make_entry(std::upper_bound(x.offsets, x.offsets + x.rows, place) - x.offsets - 1,
                      x.columns[place], x.values[place]);
  }
}

/// `x` holds the rows `held`, and its entries keep its own row numbers.
template <class View>
std::vector<MatrixEntry> entries_in_rows(const View& x, const std::vector<Index>& rows, Range held) {
  std::vector<MatrixEntry> entries;
  for (const Index wanted : rows) {
    const Index row = wanted - held.begin;
    if (row < 0 || row >= held.size()) continue;
    for_each_in_row(x, row, [&](Index col, double value) { entries.push_back(make_entry(row, col, value)); });
  }
  return entries;
}

template <class View>
std::vector<MatrixEntry> entries_in_columns(const View& x, const std::vector<Index>& columns) {
  std::vector<char> wanted(x.cols);
  for (const Index col : columns) wanted[col] = 1;
  std::vector<std::vector<MatrixEntry>> parts(task_count(x.nonzeros(), kElementGrain));
  parallel_for(std::ssize(parts), [&](Index task) {
    const Range rows = row_share(x, task, std::ssize(parts));
    for (Index row = rows.begin; row < rows.end; ++row) {
      for_each_in_row(x, row, [&](Index col, double value) {
        if (wanted[col] != 0) parts[task].push_back(make_entry(row, col, value));
      });
    }
  });
  std::vector<MatrixEntry> entries;
  for (const std::vector<MatrixEntry>& part : parts) entries.insert(entries.end(), part.begin(), part.end());
  return entries;
}

}  // namespace

std::vector<double> HostMatrix::column_sums(const ColumnTerm& term) const {
  return remote_ ? remote_->column_sums(term) : sum_by_column(*this, term);
}

std::vector<MatrixEntry> HostMatrix::entries_at(const std::vector<Index>& places) const {
  if (remote_) return remote_->entries_at(places);
  // The row, column and value of each, as numbers that the processes can add up.
  SmallMatrix found(std::ssize(places), 3);
  Index first_row = own_rows().begin;
  Index first_entry = parts_ ? parts_->entries.begin : 0;
  for (const MatrixPart& part : own_parts()) {
    const Index count = part.nonzeros();
    const bool is_in_file = part.is_in_file();
    for (Index i = 0; i < found.rows(); ++i) {
      if (places[i] < first_entry || places[i] >= first_entry + count) continue;
      const MatrixEntry entry =
          std::visit([&](const auto& x) { return entry_at(x, places[i] - first_entry); }, part.view);
      std::ranges::copy(std::array<double, 3>{static_cast<double>(first_row + entry.row),
                                              static_cast<double>(entry.col), entry.value},
                        &found(i, 0));
      if (is_in_file) part.drop_pages();
    }
    part.drop_pages();
    first_row += part.rows();
    first_entry += count;
  }
  group().sum(found.values());
  std::vector<MatrixEntry> entries(places.size());
  for (Index i = 0; i < found.rows(); ++i)
    entries[i] = make_entry(static_cast<Index>(found(i, 0)), static_cast<Index>(found(i, 1)), found(i, 2));
  return entries;
}

std::vector<MatrixEntry> HostMatrix::entries_in(Axis axis, const std::vector<Index>& lines) const {
  if (remote_) return remote_->entries_in(axis, lines);
  std::vector<MatrixEntry> entries;
  visit_pieces([&](const AnyMatrixView& piece, Range rows) {
    const std::vector<MatrixEntry> more = std::visit(
        [&](const auto& x) {
          return axis == Axis::rows ? entries_in_rows(x, lines, rows) : entries_in_columns(x, lines);
        },
        piece);
    for (const MatrixEntry& entry : more)
      entries.push_back(make_entry(rows.begin + entry.row, entry.col, entry.value));
  });
  return entries;
}

}  // namespace rankfold
