#include "io/matrix_reader.hpp"

#include <fmt/core.h>

#include <unordered_map>

#include "io/decode.hpp"
#include "io/file_names.hpp"
#include "io/lines.hpp"
#include "io/manifest.hpp"

namespace rankfold {
namespace {

std::string format_of(const std::filesystem::path& path, const std::string& format) {
  return format.empty() ? content_extension(path) : "." + format;
}

/// Names the file in what HostMatrix throws.
template <class Make>
HostMatrix checked(const std::filesystem::path& path, const Make& make) {
  try {
    return make();
  } catch (const Error& error) {
    throw Error(error.kind(), fmt::format("{}: {}", display_name(path), error.what()));
  }
}

template <class T>
Csr<T> read_compressed(const NpzReader& archive, Index rows, Index cols) {
  Csr<T> matrix;
  matrix.cols = cols;
  matrix.offsets = archive.array("indptr").values<Index>();
  matrix.columns = archive.array("indices").values<ColumnIndex>();
  matrix.values = archive.array("data").values<T>();
  if (matrix.offsets.size() != rows + 1 || matrix.columns.size() != matrix.values.size() ||
      matrix.offsets[rows] > matrix.values.size()) {
    archive.fail("the lengths of indptr, indices and data do not fit its shape");
  }
  return matrix;
}

template <class T>
Csr<T> read_coordinates(const NpzReader& archive, Index rows, Index cols) {
  const Buffer<ColumnIndex> row_of = archive.array("row").values<ColumnIndex>();
  const Buffer<ColumnIndex> col_of = archive.array("col").values<ColumnIndex>();
  const Buffer<T> values = archive.array("data").values<T>();
  if (row_of.size() != values.size() || col_of.size() != values.size())
    archive.fail("row, col and data differ in length");
  Buffer<Index> lengths(rows + 1);
  std::ranges::fill(lengths, 0);
  for (const Index row : row_of) {
    if (row < 0 || row >= rows)
      archive.fail(fmt::format("it has an entry in row {}, but only {} rows", row, rows));
    ++lengths[row + 1];
  }
  Csr<T> matrix = Csr<T>::from_row_lengths(std::move(lengths), cols);
  std::vector<Index> next(matrix.offsets.begin(), matrix.offsets.end());
  for (Index at = 0; at < values.size(); ++at) {
    const Index slot = next[row_of[at]]++;
    matrix.columns[slot] = col_of[at];
    matrix.values[slot] = values[at];
  }
  return matrix;
}

template <class T>
HostMatrix read_sparse(const NpzReader& archive, const std::filesystem::path& path, bool transposed) {
  std::string format(archive.array("format").bytes());
  std::erase(format, '\0');
  if (format != "csr" && format != "csc" && format != "coo") {
    archive.fail(fmt::format("it is a {:.8} matrix; save it as csr, csc or coo", format));
  }
  const Buffer<Index> shape = archive.array("shape").values<Index>();
  if (shape.size() != 2) archive.fail(fmt::format("it has {} dimensions, and a matrix has 2", shape.size()));
  check_dimensions(shape[0], shape[1]);
  const bool by_columns = format == "csc";
  Csr<T> arrays =
      (format == "coo" ? read_coordinates<T> : read_compressed<T>)(archive, shape[by_columns ? 1 : 0],
                                                                   shape[by_columns ? 0 : 1]);
  return checked(path, [&] {
    return by_columns == transposed ? HostMatrix(std::move(arrays)) : HostMatrix::from_columns(arrays.view());
  });
}

Dataset read_npz(const std::filesystem::path& path, bool transposed, const Monitor& monitor) {
  const NpzReader archive(path, monitor);
  const bool is_ours = archive.has("manifest.json");
  if (is_ours) require_format(archive, kMatrixFormat);
  if (!archive.has("format.npy")) {
    archive.fail(fmt::format("it is not from scipy.sparse.save_npz: it holds {}; save a dense matrix as .npy",
                             archive.listing()));
  }
  Dataset data{(archive.array("data").is_float32() ? read_sparse<float> : read_sparse<double>)(archive, path,
                                                                                               transposed)};
  if (is_ours && !transposed) {
    Manifest manifest = read_manifest(archive, kMatrixFormat, data.matrix.rows(), data.matrix.cols());
    data.terms = std::move(manifest.terms);
    data.document_ids = std::move(manifest.document_ids);
  }
  return data;
}

StringList read_vocabulary(const std::string& path, Index columns, const Monitor& monitor) {
  const FileBytes file = read_bytes(path, monitor);
  require_utf8_text(file.view(), path, "save the vocabulary as UTF-8");
  std::vector<std::string_view> lines = split_lines(without_byte_order_mark(file.view()));
  while (std::ssize(lines) > columns && lines.back().empty()) lines.pop_back();
  if (std::ssize(lines) != columns) {
    throw Error(
        ErrorKind::invalid_input,
        fmt::format("{} has {} lines, but the matrix has {} columns (--transpose makes its rows the terms)",
                    path, lines.size(), columns));
  }
  StringList terms;
  std::unordered_map<std::string_view, Index> seen(lines.size());
  for (std::string_view term : lines) {
    term.remove_prefix(std::min(term.find_first_not_of(" \t"), term.size()));
    term = term.substr(0, term.find_last_not_of(" \t") + 1);
    terms.push_back(term);
    if (const auto [earlier, is_new] = seen.emplace(term, terms.size()); !is_new) {
      throw Error(ErrorKind::invalid_input, fmt::format("{}, line {}: \"{:.40}\" is on line {} too", path,
                                                        terms.size(), term, earlier->second));
    }
  }
  return terms;
}

}  // namespace

bool names_matrix(const std::filesystem::path& path, const std::string& format) {
  const std::string extension = format_of(path, format);
  std::error_code ignored;
  return (extension == ".npy" || extension == ".npz") && !std::filesystem::is_directory(path, ignored);
}

Dataset read_matrix(const std::filesystem::path& path, const MatrixReadOptions& options,
                    const Monitor& monitor) {
  if (!names_matrix(path, options.format)) {
    throw Error(ErrorKind::invalid_argument,
                fmt::format("{} must be a .npy or .npz matrix", display_name(path)));
  }
  const auto read_npy = [&] {
    AnyDenseMatrix dense =
        NpyArray(read_bytes(path, monitor).view(), display_name(path)).matrix(options.transpose);
    return Dataset{std::visit(
        [&](auto& typed) { return checked(path, [&] { return HostMatrix(std::move(typed)); }); }, dense)};
  };
  Dataset data =
      format_of(path, options.format) == ".npy" ? read_npy() : read_npz(path, options.transpose, monitor);
  if (!options.vocabulary.empty()) {
    auto terms = std::make_shared<TermLabels>(*data.terms);
    terms->vocabulary = read_vocabulary(options.vocabulary, data.matrix.cols(), monitor);
    data.terms = std::move(terms);
  }
  return data;
}

}  // namespace rankfold
