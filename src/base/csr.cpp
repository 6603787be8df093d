#include "base/csr.hpp"

#include <algorithm>
#include <numeric>

#include "base/parallel.hpp"

namespace rankfold {

template <class T>
Csr<T> transpose(const CsrView<T>& matrix) {
  const Index cols = matrix.cols;
  Csr<T> result(cols, matrix.rows, matrix.nonzeros());
  // Each task counts every column, so it must hold enough entries to repay that.
  const Index tasks = task_count(matrix.nonzeros(), std::max(cols, kElementGrain));
  const auto rows_of = [&](Index task) { return weighted_share(matrix.row_offsets(), 1, task, tasks); };
  Buffer<Index> cursors(tasks * cols);

  parallel_for(tasks, [&](Index task) {
    Index* counts = cursors.data() + task * cols;
    std::fill_n(counts, cols, 0);
    const Range rows = rows_of(task);
    const Range entries{matrix.offsets[rows.begin], matrix.offsets[rows.end]};
    for (Index at = entries.begin; at < entries.end; ++at) ++counts[matrix.columns[at]];
  });

  result.offsets[0] = 0;
  parallel_ranges(cols, kElementGrain, [&](Range share) {
    for (Index col = share.begin; col < share.end; ++col) {
      Index total = 0;
      for (Index task = 0; task < tasks; ++task) total += std::exchange(cursors[task * cols + col], total);
      result.offsets[col + 1] = total;
    }
  });
  std::partial_sum(result.offsets.begin(), result.offsets.end(), result.offsets.begin());

  parallel_for(tasks, [&](Index task) {
    Index* next = cursors.data() + task * cols;
    for (Index col = 0; col < cols; ++col) next[col] += result.offsets[col];
    const Range rows = rows_of(task);
    for (Index row = rows.begin; row < rows.end; ++row) {
      const Range entries = matrix.row(row);
      for (Index at = entries.begin; at < entries.end; ++at) {
        const Index slot = next[matrix.columns[at]]++;
        result.columns[slot] = static_cast<ColumnIndex>(row);
        result.values[slot] = matrix.values[at];
      }
    }
  });
  return result;
}

template Csr<float> transpose(const CsrView<float>&);
template Csr<double> transpose(const CsrView<double>&);

}  // namespace rankfold
