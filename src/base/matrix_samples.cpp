// The parts of HostMatrix that need no copy of a matrix that is on a GPU.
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

template <class View>
std::vector<MatrixEntry> entries_in_rows(const View& x, const std::vector<Index>& rows) {
  std::vector<MatrixEntry> entries;
  for (const Index row : rows) {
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
  if (remote_) return remote_->column_sums(term);
  return std::visit([&](const auto& x) { return sum_by_column(x, term); }, view_);
}

std::vector<MatrixEntry> HostMatrix::entries_at(const std::vector<Index>& places) const {
  if (remote_) return remote_->entries_at(places);
  std::vector<MatrixEntry> entries(places.size());
  std::visit(
      [&](const auto& x) {
        std::ranges::transform(places, entries.begin(), [&](Index place) { return entry_at(x, place); });
      },
      view_);
  return entries;
}

std::vector<MatrixEntry> HostMatrix::entries_in(Axis axis, const std::vector<Index>& lines) const {
  if (remote_) return remote_->entries_in(axis, lines);
  return std::visit(
      [&](const auto& x) {
        return axis == Axis::rows ? entries_in_rows(x, lines) : entries_in_columns(x, lines);
      },
      view_);
}

}  // namespace rankfold
