#include "host/host_backend.hpp"

#include <algorithm>
#include <bit>

#include "base/mapped_memory.hpp"
#include "base/memory_budget.hpp"
#include "base/parallel.hpp"

namespace rankfold {
namespace {

/// Narrow rows never straddle a cache line, and wide ones start on one. Rows a multiple of eight lines apart
/// would crowd into a few of the cache's sets.
template <class T>
Index row_stride(Index cols) {
  constexpr Index kLine = 64 / kBytes<T>;
  if (cols <= kLine) return static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(cols)));
  const Index lines = divide_up(cols, kLine);
  return kLine * (lines % 8 == 0 ? lines + 1 : lines);
}

template <class From, class To>
void copy_rows(const Strided<From>& from, const Strided<To>& to) {
  parallel_ranges(from.rows, kElementGrain / std::max<Index>(from.cols, 1), [&](Range rows) {
    for (Index i = rows.begin; i < rows.end; ++i) std::copy_n(from.row(i), from.cols, to.row(i));
  });
}

}  // namespace

template <class T>
double HostBackend<T>::bytes_for(const Workload& work) {
  const auto real = [](Index count) { return static_cast<double>(count); };
  const double transpose =
      work.dense || work.is_uploaded ? 0 : real(work.nonzeros) * (kBytes<ColumnIndex> + kBytes<T>);
  // The results are copies, made when the solver has only its two factors left.
  const double elements =
      std::max(real(work.block_elements), 2 * real(work.rows + work.cols) * real(work.rank));
  // An eigenproblem holds the matrix, its vectors and twice that of LAPACK's.
  const double small_problems = 4 * real(work.order) * real(work.order) * kBytes<double>;
  const double padding = real(work.rows + work.cols) * real(row_stride<T>(work.rank) - work.rank);
  return transpose + (elements + (work.updates_factors ? 2 : 1) * padding) * kBytes<T> + small_problems;
}

template <class T>
Index HostBackend<T>::spare_bytes() {
  return memory_room();
}

template <class T>
void HostBackend<T>::reserve(const Workload& work) {
  require_memory(bytes_for(work), "the factorization");
}

template <class T>
Block<T> HostBackend<T>::allocate_in(bool file, Index rows, Index cols) {
  const Index stride = row_stride<T>(cols);
  const Index size = checked_product(rows + kSpareRows, stride) + kSpareElements;
  const auto memory = std::make_shared<Buffer<T>>(file ? buffer_in_file<T>(size) : Buffer<T>(size));
  return {wrap(Strided<T>{memory->data(), rows, cols, stride}), memory};
}

template <class T>
void HostBackend<T>::upload(const T* host, BlockView<T> block) {
  copy_rows(Strided<const T>{host, block.rows, block.cols, block.cols}, unwrap(block));
}

template <class T>
void HostBackend<T>::download(BlockView<T> block, T* host) {
  copy_rows(unwrap(block), Strided<T>{host, block.rows, block.cols, block.cols});
}

template <class T>
void HostBackend<T>::copy(BlockView<T> from, BlockView<T> to) {
  copy_rows(unwrap(from), unwrap(to));
}

template <class T>
void HostBackend<T>::fill_gaussian(RandomStream stream, BlockView<T> block) {
  const Strided<T> out = unwrap(block);
  parallel_ranges(out.rows, 256, [&](Range rows) {
    for (Index i = rows.begin; i < rows.end; ++i) {
      for (Index group = 0; group * kGaussianGroup < out.cols; ++group) {
        write_gaussian_group(stream, i, group, out.cols, out.row(i));
      }
    }
  });
}

template <class T>
std::unique_ptr<MatrixRows<T>> HostBackend<T>::upload_matrix(const AnyMatrixView& matrix, double scale) {
  return std::visit(
      [&]<class View>(const View& source) {
        if constexpr (kIsDense<View>) {
          return std::make_unique<HostCsr<T>>(sparse_copy<T>(matrix, scale));
        } else {
          Csr<T> storage;
          const CsrView<T> view{source.rows, source.cols, source.offsets, source.columns,
                                scaled_values(source, scale, storage.values)};
          return std::make_unique<HostCsr<T>>(view, std::move(storage));
        }
      },
      matrix);
}

template <class T>
SmallMatrix HostBackend<T>::householder_qr(BlockView<T> block) {
  const Strided<T> tall = unwrap(block);
  // Always in float64: LAPACK's float32 sums over millions of rows would leave Q visibly skew.
  Buffer<double> column_major(checked_product(tall.rows, tall.cols));
  const auto for_each_entry = [&](const auto& visit) {
    parallel_ranges(tall.rows, kElementGrain / tall.cols, [&](Range rows) {
      for (Index i = rows.begin; i < rows.end; ++i) {
        for (Index j = 0; j < tall.cols; ++j) visit(tall.row(i)[j], column_major[j * tall.rows + i]);
      }
    });
  };
  for_each_entry([](T entry, double& copy) { copy = entry; });
  SmallMatrix upper = lapack::householder_qr(column_major.data(), tall.rows, tall.cols);
  for_each_entry([](T& entry, double copy) { entry = static_cast<T>(copy); });
  return upper;
}

template class HostBackend<float>;
template class HostBackend<double>;

}  // namespace rankfold
