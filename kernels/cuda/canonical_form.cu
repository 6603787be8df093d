// Checks a caller's arrays on the device, and converts those that are not by rows, narrow and in order.
#include <thrust/binary_search.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/sort.h>

#include "cuda/caller_matrix.hpp"
#include "cuda/each_index.cuh"

namespace rankfold::cuda {
namespace {

/// An array of 32-bit or 64-bit integers.
struct Integers {
  const void* data;
  Index bytes;

  constexpr Index operator[](Index i) const {
    return bytes == 4 ? static_cast<const std::int32_t*>(data)[i] : static_cast<const std::int64_t*>(data)[i];
  }
};

/// A new array of values, in the matrix's precision.
struct NewValues {
  void* data;
  bool is_float32;

  constexpr void set(Index at, double value) const {
    if (is_float32) {
      static_cast<float*>(data)[at] = static_cast<float>(value);
    } else {
      static_cast<double*>(data)[at] = value;
    }
  }
};

NewValues replace_values(HeldArrays& held, Index count) {
  GivenArrays& arrays = held.arrays;
  const NewValues values{held.allocate<char>(checked_product(count, arrays.is_float32 ? 4 : 8)),
                         arrays.is_float32};
  arrays.values = values.data;
  arrays.nonzeros = count;
  return values;
}

bool has_valid_structure(cudaStream_t stream, const GivenArrays& given) {
  const Integers offsets{given.offsets, given.offset_bytes};
  const Integers indices{given.indices, given.index_bytes};
  const Index lines = given.lines();
  const Index length = given.line_length();
  const Index nonzeros = given.nonzeros;
  return 0 == count_indices(stream, lines,
                            [=] __host__ __device__(Index i) {
                              return offsets[i] > offsets[i + 1] || offsets[0] != 0 ||
                                     offsets[lines] != nonzeros;
                            }) &&
         0 == count_indices(stream, nonzeros, [=] __host__ __device__(Index at) {
           return indices[at] < 0 || indices[at] >= length;
         });
}

void narrow_to_32_bits(cudaStream_t stream, HeldArrays& held, const void*& array, Index& bytes, Index count) {
  if (bytes == 4) return;
  const Integers wide{array, std::exchange(bytes, 4)};
  int* narrow = held.allocate<int>(count);
  for_each_index(stream, count, [=] __host__ __device__(Index i) { narrow[i] = static_cast<int>(wide[i]); });
  array = narrow;
}

bool has_ascending_columns(cudaStream_t stream, const GivenArrays& arrays) {
  const StoredEntries x = StoredEntries::of(arrays);
  return 0 == count_indices(stream, arrays.nonzeros, [=] __host__ __device__(Index at) {
           return at > 0 && x.columns[at] <= x.columns[at - 1] && x.offsets[x.row(at)] != at;
         });
}

/// The least key of a row.
struct RowKey {
  __host__ __device__ constexpr std::uint64_t operator()(Index row) const {
    return static_cast<std::uint64_t>(row) << 32;
  }
};

/// Sorts the entries by row and column, and adds up those that are in one place.
void sort_and_sum(cudaStream_t stream, HeldArrays& held) {
  GivenArrays& arrays = held.arrays;
  const StoredEntries x = StoredEntries::of(arrays);
  const bool by_columns = std::exchange(arrays.by_columns, false);
  const Index count = arrays.nonzeros;
  const DeviceArray<std::uint64_t> key_storage(count);
  const DeviceArray<int> order_storage(count);
  std::uint64_t* keys = key_storage.data();
  int* order = order_storage.data();
  for_each_index(stream, count, [=] __host__ __device__(Index at) {
    keys[at] = by_columns ? RowKey()(x.column(at)) | x.row(at) : RowKey()(x.row(at)) | x.column(at);
    order[at] = static_cast<int>(at);
  });
  with_thrust(stream,
              [&](const auto& policy) { thrust::stable_sort_by_key(policy, keys, keys + count, order); });

  const IndexList runs = select_indices(
      stream, count, [=] __host__ __device__(Index at) { return at == 0 || keys[at] != keys[at - 1]; });
  const Index* starts = runs.indices.data();
  const DeviceArray<std::uint64_t> distinct_storage(runs.size);
  std::uint64_t* distinct = distinct_storage.data();
  const NewValues values = replace_values(held, runs.size);
  int* columns = held.allocate<int>(runs.size);
  for_each_index(stream, runs.size, [=] __host__ __device__(Index run) {
    const std::uint64_t key = distinct[run] = keys[starts[run]];
    double sum = 0;
    for (Index at = starts[run]; at < count && keys[at] == key; ++at) sum += x.value(order[at]);
    values.set(run, sum);
    columns[run] = static_cast<int>(key & 0xFFFFFFFF);
  });
  int* offsets = held.allocate<int>(arrays.rows + 1);
  with_thrust(stream, [&](const auto& policy) {
    const auto row_keys = thrust::make_transform_iterator(Counter(0), RowKey());
    thrust::lower_bound(policy, distinct, distinct + runs.size, row_keys, row_keys + arrays.rows + 1,
                        offsets);
  });
  arrays.offsets = offsets;
  arrays.indices = columns;
  check(cudaStreamSynchronize(stream), "sorting a matrix");
}

void store_by_rows(cudaStream_t stream, HeldArrays& held) {
  const StoredEntries x = StoredEntries::of(held.arrays);
  const NewValues values = replace_values(held, held.arrays.nonzeros);
  for_each_index(stream, held.arrays.nonzeros, [=] __host__ __device__(Index at) {
    values.set(at, x.value(at % x.rows * x.cols + at / x.rows));
  });
  held.arrays.by_columns = false;
}

}  // namespace

bool make_canonical(cudaStream_t stream, HeldArrays& held) {
  GivenArrays& arrays = held.arrays;
  if (arrays.is_dense) {
    arrays.offsets = arrays.indices = nullptr;
    if (arrays.by_columns) store_by_rows(stream, held);
    return true;
  }
  if (!has_valid_structure(stream, arrays)) return false;
  narrow_to_32_bits(stream, held, arrays.offsets, arrays.offset_bytes, arrays.lines() + 1);
  narrow_to_32_bits(stream, held, arrays.indices, arrays.index_bytes, arrays.nonzeros);
  if (!arrays.by_columns && arrays.nonzeros > 0 && has_ascending_columns(stream, arrays)) return true;
  const auto superseded = std::exchange(held.storage, {});
  sort_and_sum(stream, held);
  return true;
}

void index_every_entry(cudaStream_t stream, HeldArrays& held) {
  GivenArrays& arrays = held.arrays;
  const Index cols = arrays.cols;
  int* offsets = held.allocate<int>(arrays.rows + 1);
  int* columns = held.allocate<int>(arrays.nonzeros);
  for_each_index(stream, arrays.rows + 1,
                 [=] __host__ __device__(Index row) { offsets[row] = static_cast<int>(row * cols); });
  for_each_index(stream, arrays.nonzeros,
                 [=] __host__ __device__(Index at) { columns[at] = static_cast<int>(at % cols); });
  arrays.is_dense = false;
  arrays.offsets = offsets;
  arrays.indices = columns;
  arrays.offset_bytes = arrays.index_bytes = 4;
}

}  // namespace rankfold::cuda
