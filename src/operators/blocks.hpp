// Blocks to and from the host.
#pragma once

#include "base/checkpoints.hpp"
#include "base/dense_matrix.hpp"
#include "operators/operator.hpp"

namespace rankfold {

/// From a SmallMatrix or a DenseMatrix of any precision.
template <class T, class Matrix>
Block<T> filled_from(Backend<T>& backend, const Matrix& matrix, Block<T> block) {
  if constexpr (std::is_same_v<decltype(matrix.data()), const T*>) {
    backend.upload(matrix.data(), block);
  } else {
    backend.upload(std::vector<T>(matrix.data(), matrix.data() + matrix.size()).data(), block);
  }
  return block;
}

template <class T, class Matrix>
Block<T> to_block(Backend<T>& backend, const Matrix& matrix, Side side = Side::terms) {
  return filled_from(backend, matrix, allocate(backend, {matrix.rows(), matrix.rows()}, side, matrix.cols()));
}

template <class T>
DenseMatrix<T> download(Backend<T>& backend, const BlockView<T>& block) {
  DenseMatrix<T> host(block.rows, block.cols);
  backend.download(block, host.data());
  return host;
}

template <class T>
Block<T> filled_with(Backend<T>& backend, std::type_identity_t<T> value, Block<T> block) {
  backend.visit_slabs(block, [&](BlockView<T> slab, Index /*first_row*/) {
    DenseMatrix<T> host(slab.rows, slab.cols);
    std::fill_n(host.data(), host.size(), value);
    backend.upload(host.data(), slab);
  });
  return block;
}

/// Even if it holds NaN.
template <class T>
void set_to_zero(Backend<T>& backend, const BlockView<T>& block) {
  backend.scale_and_clamp(block, std::vector<double>(block.cols, 0));
}

template <class T>
Block<T> allocate_like(Backend<T>& backend, const BlockView<T>& block) {
  return block.is_split ? backend.allocate_documents(block.rows, block.cols)
                        : backend.allocate(block.rows, block.cols);
}

template <class T>
Block<T> copy_of(Backend<T>& backend, const BlockView<T>& block) {
  Block<T> copy = allocate_like(backend, block);
  backend.copy(block, copy);
  return copy;
}

/// Calls visit(some rows in host memory, the number of the first) for this process's rows. It fills them from
/// the block first if `reads`, and stores them afterwards if `writes`.
template <class T, class Visit>
void visit_on_host(Backend<T>& backend, const BlockView<T>& block, bool reads, bool writes,
                   const Visit& visit) {
  if (block.cols == 0) return;
  backend.visit_slabs(block, [&](BlockView<T> slab, Index first_row) {
    const Index height = divide_up(Index{1} << 20, slab.cols);
    for (Index top = 0; top < slab.rows; top += height) {
      const BlockView<T> rows = slab.row_range({top, std::min(top + height, slab.rows)});
      DenseMatrix<T> host(rows.rows, rows.cols);
      if (reads) backend.download(rows, host.data());
      visit(host, first_row + top);
      if (writes) backend.upload(host.data(), rows);
    }
  });
}

template <class T>
void exchange_block(StateArchive& archive, Backend<T>& backend, const BlockView<T>& block) {
  visit_on_host(backend, block, !archive.is_reading(), archive.is_reading(),
                [&](DenseMatrix<T>& rows, Index /*first_row*/) {
                  archive.exchange_bytes(std::as_writable_bytes(std::span(rows.data(), rows.size())));
                });
}

}  // namespace rankfold
