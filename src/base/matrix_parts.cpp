#include "base/matrix_parts.hpp"

#include "base/mapped_memory.hpp"
#include "base/memory_budget.hpp"

namespace rankfold {
namespace {

/// The same shape over other arrays.
template <class View>
View with_arrays(View view, const std::array<const char*, 3>& arrays) {
  if constexpr (!kIsDense<View>) {
    view.offsets = reinterpret_cast<const Index*>(arrays[0]);
    view.columns = reinterpret_cast<const ColumnIndex*>(arrays[1]);
  }
  view.values = reinterpret_cast<const typename View::Value*>(arrays[2]);
  return view;
}

template <class From, class T>
void write_rows(const CsrView<From>& from, double scale, Index first_row, Csr<T>& to) {
  const Index first = to.offsets[first_row];
  for (Index row = 1; row <= from.rows; ++row) to.offsets[first_row + row] = first + from.offsets[row];
  parallel_ranges(from.nonzeros(), kElementGrain, [&](Range share) {
    std::copy_n(from.columns + share.begin, share.size(), to.columns.data() + first + share.begin);
    std::transform(from.values + share.begin, from.values + share.end, to.values.data() + first + share.begin,
                   [scale](double value) { return static_cast<T>(scale * value); });
  });
}

Index count_rows(const std::vector<MatrixPart>& parts) {
  return std::transform_reduce(parts.begin(), parts.end(), Index{0}, std::plus<>(),
                               std::mem_fn(&MatrixPart::rows));
}

}  // namespace

std::array<std::string_view, 3> MatrixPart::arrays() const {
  return std::visit(
      []<class View>(const View& x) -> std::array<std::string_view, 3> {
        if constexpr (kIsDense<View>) {
          return {"", "", bytes_of(x.values, x.nonzeros())};
        } else {
          return {bytes_of(x.row_offsets()), bytes_of(x.columns, x.nonzeros()),
                  bytes_of(x.values, x.nonzeros())};
        }
      },
      view);
}

Index MatrixPart::bytes() const {
  const auto [offsets, columns, values] = arrays();
  return std::ssize(offsets) + std::ssize(columns) + std::ssize(values);
}

bool MatrixPart::is_in_file() const {
  return std::ranges::any_of(arrays(), [](std::string_view array) { return is_mapped(array.data()); });
}

void MatrixPart::drop_pages() const {
  for (const std::string_view array : arrays()) rankfold::drop_pages(array);
}

MatrixPart rows_of(const MatrixPart& part, Range rows) {
  if (rows.size() == part.rows()) return part;
  return std::visit(
      [&]<class View>(const View& x) -> MatrixPart {
        if constexpr (kIsDense<View>) {
          return {View{rows.size(), x.cols, x.values + rows.begin * x.cols}, part.owner};
        } else {
          const Index first = x.offsets[rows.begin];
          const auto held = std::make_shared<std::pair<Buffer<Index>, std::shared_ptr<const void>>>(
              Buffer<Index>(rows.size() + 1), part.owner);
          std::transform(x.offsets + rows.begin, x.offsets + rows.end + 1, held->first.data(),
                         [first](Index offset) { return offset - first; });
          drop_pages(bytes_of(x.offsets + rows.begin, rows.size() + 1));
          return {View{rows.size(), x.cols, held->first.data(), x.columns + first, x.values + first}, held};
        }
      },
      part.view);
}

std::vector<Range> cut_rows(const MatrixPart& part, Index row_cost, Index limit) {
  const Index count = std::min(divide_up(part.nonzeros() + row_cost * part.rows(), limit), part.rows());
  std::vector<Range> runs;
  for (Index run = 0; run < count; ++run) {
    const Range rows = std::visit(
        [&]<class View>(const View& x) {
          if constexpr (kIsDense<View>) {
            return even_share(x.rows, run, count);
          } else {
            return weighted_share(x.row_offsets(), row_cost, run, count);
          }
        },
        part.view);
    drop_pages(part.arrays().front());
    if (rows.size() > 0) runs.push_back(rows);
  }
  return runs;
}

MatrixPart copy_of(const MatrixPart& part, bool in_file) {
  constexpr Index kAlignment = 64;
  const std::array<std::string_view, 3> arrays = part.arrays();
  std::array<Index, 4> starts{};
  for (std::size_t i = 0; i < arrays.size(); ++i)
    starts.at(i + 1) = round_up(starts.at(i) + std::ssize(arrays.at(i)), kAlignment);
  const auto copy = std::make_shared<Buffer<char>>();
  if (in_file) {
    ScratchFile file;
    for (std::size_t i = 0; i < arrays.size(); ++i) file.write_at(starts.at(i), arrays.at(i));
    *copy = Buffer<char>(file.map());
  } else {
    *copy = Buffer<char>(starts.back());
    for (std::size_t i = 0; i < arrays.size(); ++i)
      std::ranges::copy(arrays.at(i), copy->data() + starts.at(i));
  }
  const std::array<const char*, 3> places{copy->data(), copy->data() + starts[1], copy->data() + starts[2]};
  return {std::visit([&](const auto& x) { return AnyMatrixView(with_arrays(x, places)); }, part.view), copy};
}

template <class T>
Csr<T> concatenate(const std::vector<MatrixPart>& parts, Index cols, double scale) {
  std::vector<MatrixPart> sparse = parts;
  Index nonzeros = 0;
  for (MatrixPart& part : sparse) {
    if (is_dense(part.view)) part = MatrixPart::owning(sparse_copy<double>(part.view));
    nonzeros += part.nonzeros();
    drop_pages(part.arrays().front());
  }
  require_memory(static_cast<double>(nonzeros * (kBytes<ColumnIndex> + kBytes<T>)),
                 "holding the matrix in one piece");
  Csr<T> whole(count_rows(sparse), cols, nonzeros);
  whole.offsets[0] = 0;
  visit_pieces(sparse, [&](const AnyMatrixView& piece, Range rows) {
    if (const auto* x = std::get_if<CsrView<float>>(&piece)) write_rows(*x, scale, rows.begin, whole);
    if (const auto* x = std::get_if<CsrView<double>>(&piece)) write_rows(*x, scale, rows.begin, whole);
  });
  return whole;
}

template Csr<float> concatenate(const std::vector<MatrixPart>&, Index, double);
template Csr<double> concatenate(const std::vector<MatrixPart>&, Index, double);

MatrixPart concatenate(const std::vector<MatrixPart>& parts, Index cols) {
  if (parts.size() == 1 && !parts.front().is_in_file()) return parts.front();
  const auto differs = [&](const MatrixPart& part) {
    return part.view.index() != parts.front().view.index();
  };
  if (std::ranges::any_of(parts, differs)) return MatrixPart::owning(concatenate<double>(parts, cols, 1));
  return std::visit(
      [&]<class View>(const View& /*first*/) {
        if constexpr (kIsDense<View>) {
          DenseMatrix<typename View::Value> whole(count_rows(parts), cols);
          visit_pieces(parts, [&](const AnyMatrixView& piece, Range rows) {
            std::copy_n(std::get<View>(piece).values, rows.size() * cols, whole.row(rows.begin));
          });
          return MatrixPart::owning(std::move(whole));
        } else {
          return MatrixPart::owning(concatenate<typename View::Value>(parts, cols, 1));
        }
      },
      parts.front().view);
}

void visit_pieces(const std::vector<MatrixPart>& parts, const PieceVisitor& visit, Index row_cost) {
  constexpr Index kEntryBytes = kBytes<ColumnIndex> + kBytes<double>;
  Index first = 0;
  for (const MatrixPart& part : parts) {
    if (!part.is_in_file()) {
      if (part.rows() > 0) visit(part.view, {first, first + part.rows()});
    } else {
      for (const Range rows : cut_rows(part, row_cost, piece_bytes() / kEntryBytes)) {
        const MatrixPart piece = rows_of(part, rows);
        visit(piece.view, {first + rows.begin, first + rows.end});
        piece.drop_pages();
      }
    }
    first += part.rows();
    drop_pages(part.arrays().front());
  }
}

}  // namespace rankfold
