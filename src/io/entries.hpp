// A sparse matrix as a list of entries, which is what every text format of one comes to.
#pragma once

#include <functional>

#include "base/csr.hpp"
#include "base/monitor.hpp"
#include "io/number_scanner.hpp"

namespace rankfold {

/// The first `count` of each array, in any order. Indices count from 0.
template <class T>
struct Entries {
  Index count = 0;
  Buffer<ColumnIndex> rows;
  Buffer<ColumnIndex> cols;
  Buffer<T> values;
};

struct ListedMatrix {
  Index rows = 0;
  Index cols = 0;
  Entries<double> entries;
};

/// Where the parser of one piece of a file puts what it finds.
struct EntrySink {
  ColumnIndex* rows = nullptr;
  ColumnIndex* cols = nullptr;
  double* values = nullptr;
  Index count = 0;
  /// For a format whose lines are its rows: those that this piece has had. Rows then count from its first.
  Index lines = 0;

  void add(Index row, Index col, double value) {
    rows[count] = static_cast<ColumnIndex>(row);
    cols[count] = static_cast<ColumnIndex>(col);
    values[count++] = value;
  }
};

struct EntrySyntax {
  char comment;
  /// Whether a line has an entry for each colon, and not just one.
  bool colons = false;
  /// Takes all the lines that the scanner has.
  std::function<void(NumberScanner&, EntrySink&)> parse;
};

struct ParsedEntries {
  Entries<double> entries;
  /// The sum of the sinks' lines.
  Index lines = 0;
};

/// Parses `body`, which is whole lines of `file`, in parallel. Memory follows the body's size alone.
ParsedEntries parse_entries(const NamedText& file, std::string_view body, const EntrySyntax& syntax,
                            const Monitor& monitor);

/// Throws unless a matrix of that shape is within the limits, and within the memory at hand.
void require_sparse_shape(Index rows, Index cols, Index entries);

/// Every row index must be in range. Within a row, the entries keep their order.
template <class T>
Csr<T> compress_rows(Entries<T> entries, Index rows, Index cols);

}  // namespace rankfold
