// Matrices from the caller's arrays, and back.
#include "capi/boundary.hpp"

using namespace rankfold;
using namespace rankfold::capi;

namespace {

/// The copies that a matrix needs of indices that the caller has in another width.
struct ConvertedIndices {
  Buffer<Index> offsets;
  Buffer<ColumnIndex> indices;
};

/// The caller's array, or a copy of it in `storage` if its width is not that of Wanted.
template <class Wanted>
const Wanted* with_width(const void* array, int bits, Index count, Buffer<Wanted>& storage,
                         const char* name) {
  if (bits != 32 && bits != 64)
    throw Error(ErrorKind::invalid_argument,
                fmt::format("the {} must have 32 or 64 bits, not {}", name, bits));
  if (count > 0) require(array, name);
  if (bits == 8 * sizeof(Wanted)) return static_cast<const Wanted*>(array);
  const auto* given =
      static_cast<const std::conditional_t<sizeof(Wanted) == 4, std::int64_t, std::int32_t>*>(array);
  storage = Buffer<Wanted>(count);
  parallel_ranges(count, kElementGrain, [&](Range share) {
    for (Index at = share.begin; at < share.end; ++at) {
      if (!std::in_range<Wanted>(given[at])) {
        throw Error(ErrorKind::invalid_input,
                    fmt::format("{}[{}] is {}, which is out of range", name, at, given[at]));
      }
      storage[at] = static_cast<Wanted>(given[at]);
    }
  });
  return storage.data();
}

template <class T>
HostMatrix matrix_of(const rankfold_arrays& given) {
  const int layout = enumerator(given.layout, RANKFOLD_COLUMN_MAJOR, "layout");
  const bool by_columns = layout == RANKFOLD_CSC || layout == RANKFOLD_COLUMN_MAJOR;
  check_dimensions(given.rows, given.cols);
  const auto [lines, length] =
      by_columns ? std::pair(given.cols, given.rows) : std::pair(given.rows, given.cols);
  const auto* values = static_cast<const T*>(
      at_least(given.nonzeros, 0, "nonzeros") > 0 ? require(given.values, "values") : nullptr);
  const auto require_count = [&](Index count, const char* what) {
    if (count == given.nonzeros) return;
    throw Error(ErrorKind::invalid_input,
                fmt::format("{} is {}, but there are {} values", what, count, given.nonzeros));
  };

  if (layout == RANKFOLD_ROW_MAJOR || layout == RANKFOLD_COLUMN_MAJOR) {
    require_count(lines * length, "rows times columns");
    const DenseView<T> stored{lines, length, values};
    return by_columns ? HostMatrix(transpose(stored)) : HostMatrix(stored);
  }
  const auto converted = std::make_shared<ConvertedIndices>();
  const Index* offsets =
      with_width(given.offsets, given.offset_bits, lines + 1, converted->offsets, "offsets");
  require_count(offsets[lines], "the last offset");
  const CsrView<T> stored{
      lines, length, offsets,
      with_width(given.indices, given.index_bits, given.nonzeros, converted->indices, "indices"), values};
  return by_columns ? HostMatrix::from_columns(stored) : HostMatrix(stored, converted);
}

template <class View>
rankfold_arrays arrays_of(const View& view) {
  rankfold_arrays arrays{
      .layout = kIsDense<View> ? RANKFOLD_ROW_MAJOR : RANKFOLD_CSR,
      .rows = view.rows,
      .cols = view.cols,
      .nonzeros = view.nonzeros(),
      .values = view.values,
      .offset_bits = 64,
      .index_bits = 32,
      .precision = std::is_same_v<typename View::Value, float> ? RANKFOLD_FLOAT32 : RANKFOLD_FLOAT64};
  if constexpr (!kIsDense<View>) {
    arrays.offsets = view.offsets;
    arrays.indices = view.columns;
  }
  return arrays;
}

}  // namespace

rankfold_status rankfold_matrix_from_arrays(rankfold_context* context, const rankfold_arrays* arrays,
                                            rankfold_matrix** matrix) {
  return guard(context, [&](const Monitor& /*monitor*/) {
    rankfold_matrix*& result = output(matrix, "matrix");
    const rankfold_arrays given = read_struct(require(arrays, "arrays"), {});
    if (enumerator(given.precision, RANKFOLD_FLOAT64, "precision") == RANKFOLD_PRECISION_AUTO) {
      throw Error(ErrorKind::invalid_argument,
                  "`precision` must say whether the values are float32 or float64");
    }
    result = new rankfold_matrix{
        {given.precision == RANKFOLD_FLOAT32 ? matrix_of<float>(given) : matrix_of<double>(given)}};
  });
}

rankfold_status rankfold_matrix_get_arrays(const rankfold_matrix* matrix, rankfold_arrays* arrays) {
  return guard([&] {
    fill_struct(std::visit([](const auto& view) { return arrays_of(view); },
                           require(matrix, "matrix")->matrix.view()),
                arrays, "arrays");
  });
}
