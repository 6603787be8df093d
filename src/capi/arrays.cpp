// Matrices from the caller's arrays, and results as arrays.
#include "base/given_arrays.hpp"
#include "capi/boundary.hpp"
#include "runtime/gpu_module.hpp"

using namespace rankfold;
using namespace rankfold::capi;

namespace {

Index width_in_bytes(int bits, const char* name) {
  if (bits == 32 || bits == 64) return bits / 8;
  throw Error(ErrorKind::invalid_argument, fmt::format("the {} must have 32 or 64 bits, not {}", name, bits));
}

GivenArrays described_by(const rankfold_arrays& arrays) {
  if (enumerator(arrays.precision, RANKFOLD_FLOAT64, "precision") == RANKFOLD_PRECISION_AUTO) {
    throw Error(ErrorKind::invalid_argument,
                "`precision` must say whether the values are float32 or float64");
  }
  const int layout = enumerator(arrays.layout, RANKFOLD_COLUMN_MAJOR, "layout");
  check_dimensions(arrays.rows, arrays.cols);
  const bool has_entries = at_least(arrays.nonzeros, 0, "nonzeros") > 0;
  GivenArrays given{.is_dense = layout == RANKFOLD_ROW_MAJOR || layout == RANKFOLD_COLUMN_MAJOR,
                    .by_columns = layout == RANKFOLD_CSC || layout == RANKFOLD_COLUMN_MAJOR,
                    .is_float32 = arrays.precision == RANKFOLD_FLOAT32,
                    .rows = arrays.rows,
                    .cols = arrays.cols,
                    .nonzeros = arrays.nonzeros,
                    .values = has_entries ? require(arrays.values, "values") : nullptr};
  if (!given.is_dense) {
    given.offset_bytes = width_in_bytes(arrays.offset_bits, "offsets");
    given.index_bytes = width_in_bytes(arrays.index_bits, "indices");
    given.offsets = require(arrays.offsets, "offsets");
    given.indices = has_entries ? require(arrays.indices, "indices") : nullptr;
  } else if (given.rows * given.cols != given.nonzeros) {
    throw Error(ErrorKind::invalid_input, fmt::format("rows times columns is {}, but there are {} values",
                                                      given.rows * given.cols, given.nonzeros));
  }
  return given;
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

void describe(const RemoteResult& result, rankfold_gpu_array* array) {
  fill_struct({0, result.values.get(), result.rows, result.cols, result.stride,
               result.is_float32 ? RANKFOLD_FLOAT32 : RANKFOLD_FLOAT64, result.ordinal},
              array, "array");
}

}  // namespace

rankfold_status rankfold_matrix_from_arrays(rankfold_context* context, const rankfold_arrays* arrays,
                                            rankfold_matrix** matrix) {
  return create(context, matrix, "matrix", [&](const Monitor& /*monitor*/) {
    const rankfold_arrays whole = read_struct(require(arrays, "arrays"), {});
    const GivenArrays given = described_by(whole);
    return Dataset{whole.on_gpu != 0 ? matrix_on_gpu(load_gpu_module(cuda_module_path()), given, whole.stream)
                                     : matrix_from_arrays(given)};
  });
}

rankfold_status rankfold_matrix_get_arrays(const rankfold_matrix* matrix, rankfold_arrays* arrays) {
  return guard([&] {
    fill_struct(std::visit([](const auto& view) { return arrays_of(view); },
                           require(matrix, "matrix")->matrix.view()),
                arrays, "arrays");
  });
}

rankfold_status rankfold_model_get_gpu_array(const rankfold_model* model, rankfold_factor factor,
                                             rankfold_gpu_array* array) {
  return guard([&] {
    describe(require(model, "model")->on_gpu.at(enumerator(factor, RANKFOLD_LEFT_VECTORS, "factor")), array);
  });
}

rankfold_status rankfold_weights_get_gpu_array(const rankfold_matrix* weights, rankfold_gpu_array* array) {
  return guard([&] { describe(require(weights, "weights")->on_gpu, array); });
}
