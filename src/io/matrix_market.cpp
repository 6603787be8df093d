#include "io/matrix_market.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/file_names.hpp"

namespace rankfold {
namespace {

constexpr char kComment = '%';

struct Header {
  bool is_array = false;
  bool is_pattern = false;
  /// What an entry is multiplied by across the diagonal, or 0 for a general matrix.
  double mirror = 0;
  Index rows = 0;
  Index cols = 0;
  Index entries = 0;
  std::string_view body;
};

std::string keyword(NumberScanner& banner, std::initializer_list<std::string_view> known) {
  std::string word = ascii_lower(banner.peek());
  if (std::ranges::find(known, word) == known.end())
    banner.fail_for_field(fmt::format("{}", fmt::join(known, " or ")).c_str());
  banner.word();
  return word;
}

void read_banner(const NamedText& file, Header& header) {
  const std::size_t start = std::min(file.text.find_first_not_of(" \t\r\n"), file.text.size());
  // The banner is spelt like a comment.
  NumberScanner banner(file, file.text.substr(start), '\n');
  if (const std::string first = ascii_lower(banner.peek());
      first != "%%matrixmarket" && first != "%matrixmarket")
    banner.fail_for_field("%%MatrixMarket");
  banner.word();
  keyword(banner, {"matrix"});
  header.is_array = keyword(banner, {"coordinate", "array"}) == "array";
  header.is_pattern =
      keyword(banner, {"real", "double", "integer", "unsigned-integer", "pattern"}) == "pattern";
  if (header.is_array && header.is_pattern) banner.fail("an array cannot be a pattern");
  const std::string symmetry = keyword(banner, {"general", "symmetric", "skew-symmetric", "hermitian"});
  if (symmetry != "general") header.mirror = symmetry == "skew-symmetric" ? -1 : 1;
}

/// A whole number from 1 to `most`.
Index count_up_to(Index most, NumberScanner& scanner, const char* what) {
  const Index number = scanner.whole_number(what);
  if (number < 1 || number > most)
    scanner.fail(fmt::format("{} is {}, but must be between 1 and {}", what, number, most));
  return number;
}

/// Names the first line too many, or the last line there is.
[[noreturn]] void fail_for_count(const NamedText& file, const Header& header, Index found) {
  NumberScanner scanner(file, header.body, kComment);
  for (Index line = 0; line < std::min(header.entries, found); ++line) {
    scanner.find_line();
    while (scanner.find_field()) scanner.word();
  }
  if (found > header.entries) scanner.find_line();
  scanner.fail(fmt::format("the header declares {} entries, but the file has {}{}", header.entries, found,
                           found < header.entries ? "; it may be cut short" : ""));
}

Entries<double> read_entries(const NamedText& file, const Header& header, const Monitor& monitor) {
  const auto parse = [&header](NumberScanner& scanner, EntrySink& sink) {
    while (scanner.find_line()) {
      const Index row = header.is_array ? 0 : count_up_to(header.rows, scanner, "the row") - 1;
      const Index col = header.is_array ? 0 : count_up_to(header.cols, scanner, "the column") - 1;
      sink.add(row, col, header.is_pattern ? 1 : scanner.finite_number());
      scanner.end_line();
    }
  };
  Entries<double> entries = parse_entries(file, header.body, {kComment, false, parse}, monitor).entries;
  if (entries.count != header.entries) fail_for_count(file, header, entries.count);
  return entries;
}

Entries<double> with_mirror_images(const NamedText& file, const Entries<double>& half, double mirror) {
  const Index most = 2 * half.count;
  Entries<double> whole{0, Buffer<ColumnIndex>(most), Buffer<ColumnIndex>(most), Buffer<double>(most)};
  EntrySink sink{whole.rows.data(), whole.cols.data(), whole.values.data()};
  std::vector<std::pair<ColumnIndex, ColumnIndex>> above;
  for (Index at = 0; at < half.count; ++at) {
    const ColumnIndex row = half.rows[at];
    const ColumnIndex col = half.cols[at];
    sink.add(row, col, half.values[at]);
    if (row != col) sink.add(col, row, mirror * half.values[at]);
    if (row < col) above.emplace_back(col, row);
  }
  // A file that lists both halves would have every value doubled.
  std::ranges::sort(above);
  for (Index at = 0; at < half.count; ++at) {
    if (!std::ranges::binary_search(above, std::pair(half.rows[at], half.cols[at]))) continue;
    file.fail(file.text.data(),
              fmt::format(
                  "the matrix is declared symmetric, but lists both {0} {1} and {1} {0}; declare it general",
                  half.rows[at] + 1, half.cols[at] + 1));
  }
  whole.count = sink.count;
  return whole;
}

/// The values come by columns, and for a symmetric matrix only from the diagonal down.
DenseMatrix<double> to_dense(const Header& header, Buffer<double> values) {
  if (header.mirror == 0) return transpose(DenseView<double>{header.cols, header.rows, values.data()});
  const Index size = header.rows;
  Buffer<double> whole(size * size);
  for (Index col = 0, at = 0; col < size; ++col) {
    whole[col * size + col] = header.mirror > 0 ? values[at++] : 0;
    for (Index row = col + 1; row < size; ++row) {
      whole[row * size + col] = values[at];
      whole[col * size + row] = header.mirror * values[at++];
    }
  }
  return {size, size, std::move(whole)};
}

}  // namespace

std::variant<ListedMatrix, DenseMatrix<double>> parse_matrix_market(const NamedText& file,
                                                                    const Monitor& monitor) {
  Header header;
  read_banner(file, header);
  NumberScanner sizes(file, file.text, kComment);
  sizes.find_line();
  header.rows = count_up_to(kMaxDimension, sizes, "the number of rows");
  header.cols = count_up_to(kMaxDimension, sizes, "the number of columns");
  if (header.mirror != 0 && header.rows != header.cols) sizes.fail("a symmetric matrix must be square");
  if (!header.is_array) {
    header.entries = sizes.whole_number("the number of entries");
  } else if (header.mirror == 0) {
    header.entries = header.rows * header.cols;
  } else {
    header.entries = header.rows * (header.rows + static_cast<Index>(header.mirror)) / 2;
  }
  sizes.end_line();
  header.body = sizes.rest();

  Entries<double> entries = read_entries(file, header, monitor);
  if (header.is_array) return to_dense(header, std::move(entries.values));
  if (header.mirror != 0) entries = with_mirror_images(file, entries, header.mirror);
  return ListedMatrix{header.rows, header.cols, std::move(entries)};
}

ListedMatrix parse_bag_of_words(const NamedText& file, const Monitor& monitor) {
  NumberScanner sizes(file, file.text, kComment);
  Header header;
  sizes.find_line();
  header.rows = count_up_to(kMaxDimension, sizes, "the number of documents");
  sizes.end_line();
  sizes.find_line();
  header.cols = count_up_to(kMaxDimension, sizes, "the number of words");
  sizes.end_line();
  sizes.find_line();
  header.entries = sizes.whole_number("the number of entries");
  sizes.end_line();
  header.body = sizes.rest();
  return {header.rows, header.cols, read_entries(file, header, monitor)};
}

}  // namespace rankfold
