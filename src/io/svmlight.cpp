#include "io/svmlight.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace rankfold {
namespace {

constexpr char kComment = '#';

/// What scikit-learn says among its opening comments, when it writes any.
std::optional<Index> declared_first_index(const NamedText& file) {
  NumberScanner scanner(file, file.text, kComment);
  scanner.find_line();
  const std::string_view comments(file.text.data(), scanner.rest().data());
  if (comments.find("Column indices are zero-based") != std::string_view::npos) return 0;
  if (comments.find("Column indices are one-based") != std::string_view::npos) return 1;
  return std::nullopt;
}

void parse_lines(NumberScanner& scanner, EntrySink& sink, Range allowed) {
  for (; scanner.find_line(); ++sink.lines) {
    // A row of a multi-label file may have no label.
    if (const std::string_view label = scanner.peek(); label.find(':') == std::string_view::npos) {
      scanner.word();
      // A word alone is more likely a title than an empty document.
      if (!scanner.find_field() && label.find_first_not_of("+-.,eE0123456789") != std::string_view::npos)
        scanner.fail("a label alone on its line must be a number");
    }
    if (scanner.peek().starts_with("qid:")) scanner.word();
    while (scanner.find_field()) {
      const Index index = scanner.key("index:value");
      if (index < allowed.begin || index >= allowed.end)
        scanner.fail(fmt::format("the index is {}, but must be between {} and {}", index, allowed.begin,
                                 allowed.end - 1));
      sink.add(sink.lines, index, scanner.finite_number());
    }
  }
}

/// From the indices that occur, which are in `seen`.
Index infer_first_index(const NamedText& file, Range seen, std::optional<Index> columns,
                        const Monitor& monitor) {
  if (seen.begin == 0) return 0;
  if (columns && seen.end > *columns) return 1;
  if (columns) {
    throw Error(
        ErrorKind::invalid_input,
        fmt::format("{} has neither index 0 nor index {}, so its terms cannot be told; say --format svm0 if "
                    "it counts from 0, as scikit-learn does, or --format svm1 if from 1",
                    file.name, *columns));
  }
  monitor.warn(
      fmt::format("{} has no index 0, so its indices are taken to count from 1; --format svm1 confirms "
                  "that, and --format svm0 counts from 0, as scikit-learn does",
                  file.name));
  return 1;
}

}  // namespace

ListedMatrix parse_svmlight(const NamedText& file, std::optional<Index> first_index,
                            std::optional<Index> columns, const Monitor& monitor) {
  if (!first_index) first_index = declared_first_index(file);
  const Range allowed{first_index.value_or(0),
                      std::min(columns.value_or(kMaxDimension) + first_index.value_or(1), kMaxDimension)};
  const auto parse = [&](NumberScanner& scanner, EntrySink& sink) { parse_lines(scanner, sink, allowed); };
  ParsedEntries parsed = parse_entries(file, file.text, {kComment, true, parse}, monitor);
  const std::span<ColumnIndex> indices(parsed.entries.cols.data(), parsed.entries.count);
  if (indices.empty())
    throw Error(ErrorKind::invalid_input, fmt::format("{} has no index:value pairs", file.name));

  ColumnIndex lowest = indices[0];
  ColumnIndex highest = indices[0];
  for (const ColumnIndex index : indices) {
    lowest = std::min(lowest, index);
    highest = std::max(highest, index);
  }
  const Range seen{lowest, Index{highest} + 1};
  const Index first = first_index ? *first_index : infer_first_index(file, seen, columns, monitor);
  if (first == 1) {
    for (ColumnIndex& index : indices) --index;
  }
  return {parsed.lines, std::max(seen.end - first, columns.value_or(0)), std::move(parsed.entries)};
}

}  // namespace rankfold
