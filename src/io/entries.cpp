#include "io/entries.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>

#include "base/memory_budget.hpp"
#include "io/limits.hpp"

namespace rankfold {
namespace {

/// Counts the places where matches(this byte, the next). Sums of one byte let the compiler use whole vectors.
template <class Matches>
Index count_pairs(std::string_view text, const Matches& matches) {
  constexpr Index kRun = 240;
  Index total = 0;
  for (Index start = 0; start + 1 < std::ssize(text); start += kRun) {
    const char* run = text.data() + start;
    const Index length = std::min(kRun, std::ssize(text) - 1 - start);
    std::uint8_t count = 0;
    for (Index at = 0; at < length; ++at) count += matches(run[at], run[at + 1]);
    total += count;
  }
  return total;
}

/// Exact unless there are comments or the like, so that entries seldom have to move.
Index most_entries(std::string_view piece, bool colons) {
  if (colons) return count_pairs(piece, [](char c, char /*next*/) { return c == ':'; });
  return (is_line_break(piece[0]) ? 0 : 1) + count_pairs(piece, [](char c, char next) {
           return ((c == '\n') | (c == '\r')) & (next != '\n') & (next != '\r');
         });
}

bool ascends(const ColumnIndex* indices, Index count) {
  std::atomic<bool> ascending = true;
  parallel_ranges(count, kElementGrain, [&](Range share) {
    if (!std::is_sorted(indices + share.begin, indices + std::min(share.end + 1, count))) ascending = false;
  });
  return ascending;
}

/// Takes over the arrays of entries whose rows ascend.
template <class T>
Csr<T> adopt_sorted(Entries<T> entries, Index rows, Index cols) {
  Csr<T> matrix(rows, cols, 0);
  const ColumnIndex* first = entries.rows.data();
  parallel_ranges(rows + 1, kElementGrain / 32, [&](Range share) {
    Index at = std::lower_bound(first, first + entries.count, share.begin) - first;
    for (Index row = share.begin; row < share.end; ++row) {
      while (at < entries.count && first[at] < row) ++at;
      matrix.offsets[row] = at;
    }
  });
  matrix.columns = std::move(entries.cols);
  matrix.values = std::move(entries.values);
  return matrix;
}

}  // namespace

ParsedEntries parse_entries(const NamedText& file, std::string_view body, const EntrySyntax& syntax,
                            const Monitor& monitor) {
  const std::vector<std::string_view> pieces = split_into_pieces(body);
  const Index tasks = std::ssize(pieces);
  std::vector<Index> starts(tasks + 1);
  parallel_for(tasks, [&](Index task) {
    if (std::ssize(pieces[task]) > kMaxLineBytes) {
      for (const std::string_view line : split_lines(pieces[task])) {
        if (std::ssize(line) > kMaxLineBytes) file.fail(line.data(), too_long("the line"));
      }
    }
    starts[task + 1] = most_entries(pieces[task], syntax.colons);
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());

  const Index most = starts.back();
  ParsedEntries parsed{{0, Buffer<ColumnIndex>(most), Buffer<ColumnIndex>(most), Buffer<double>(most)}};
  Entries<double>& entries = parsed.entries;
  std::vector<EntrySink> sinks(tasks);
  // Long runs of pieces, so that threads do not wait for the same fresh pages.
  const Index runs = task_count(tasks, 1);
  parallel_for(runs, [&](Index run) {
    const Range share = even_share(tasks, run, runs);
    for (Index task = share.begin; task < share.end; ++task) {
      monitor.progress("reading", task - share.begin, share.size());
      NumberScanner scanner(file, pieces[task], syntax.comment);
      const Index start = starts[task];
      EntrySink sink{entries.rows.data() + start, entries.cols.data() + start, entries.values.data() + start};
      syntax.parse(scanner, sink);
      sinks[task] = sink;
    }
  });

  for (const EntrySink& sink : sinks) {
    if (parsed.lines + sink.lines > kMaxDimension) check_dimensions(parsed.lines + sink.lines, 1);
    if (const auto shift = static_cast<ColumnIndex>(parsed.lines); shift > 0) {
      for (ColumnIndex& row : std::span(sink.rows, sink.count)) row += shift;
    }
    if (sink.rows != entries.rows.data() + entries.count) {
      std::copy_n(sink.rows, sink.count, entries.rows.data() + entries.count);
      std::copy_n(sink.cols, sink.count, entries.cols.data() + entries.count);
      std::copy_n(sink.values, sink.count, entries.values.data() + entries.count);
    }
    entries.count += sink.count;
    parsed.lines += sink.lines;
  }
  return parsed;
}

void require_sparse_shape(Index rows, Index cols, Index entries) {
  check_dimensions(rows, cols);
  if (std::max(rows, cols) > entries + kMaxEmptyDimension) {
    throw Error(
        ErrorKind::invalid_input,
        fmt::format("the matrix is {} x {} with only {} entries, but a dimension may exceed the entries by "
                    "at most {}",
                    rows, cols, entries, kMaxEmptyDimension));
  }
  // Putting the entries in order takes three arrays along each side.
  require_memory(3.0 * kBytes<Index> * static_cast<double>(rows + cols),
                 fmt::format("a matrix of {} x {}", rows, cols));
}

template <class T>
Csr<T> compress_rows(Entries<T> entries, Index rows, Index cols) {
  if (ascends(entries.rows.data(), entries.count)) return adopt_sorted(std::move(entries), rows, cols);
  Buffer<Index> lengths(rows + 1);
  std::ranges::fill(lengths, 0);
  for (const Index row : entries.rows.span().first(entries.count)) ++lengths[row + 1];
  Csr<T> matrix = Csr<T>::from_row_lengths(std::move(lengths), cols);
  std::vector<Index> next(matrix.offsets.begin(), matrix.offsets.end());
  const Index tasks = task_count(entries.count, kElementGrain);
  parallel_for(tasks, [&](Index task) {
    const Range own = weighted_share(matrix.offsets.span(), 1, task, tasks);
    for (Index at = 0; at < entries.count; ++at) {
      const Index row = entries.rows[at];
      if (row < own.begin || row >= own.end) continue;
      const Index slot = next[row]++;
      matrix.columns[slot] = entries.cols[at];
      matrix.values[slot] = entries.values[at];
    }
  });
  return matrix;
}

template Csr<float> compress_rows(Entries<float>, Index, Index);
template Csr<double> compress_rows(Entries<double>, Index, Index);

}  // namespace rankfold
