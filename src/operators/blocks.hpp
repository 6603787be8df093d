// Blocks to and from the host.
#pragma once

#include "api/backend.hpp"
#include "base/dense_matrix.hpp"

namespace rankfold {

/// From a SmallMatrix or a DenseMatrix of any precision.
template <class T, class Matrix>
Block<T> to_block(Backend<T>& backend, const Matrix& matrix) {
  Block<T> block = backend.allocate(matrix.rows(), matrix.cols());
  if constexpr (std::is_same_v<decltype(matrix.data()), const T*>) {
    backend.upload(matrix.data(), block);
  } else {
    backend.upload(std::vector<T>(matrix.data(), matrix.data() + matrix.size()).data(), block);
  }
  return block;
}

template <class T>
Block<T> constant_block(Backend<T>& backend, Index rows, Index cols, T value) {
  DenseMatrix<T> host(rows, cols);
  std::fill_n(host.data(), host.size(), value);
  return to_block(backend, host);
}

template <class T>
Block<T> copy_of(Backend<T>& backend, const BlockView<T>& block) {
  Block<T> copy = backend.allocate(block.rows, block.cols);
  backend.copy(block, copy);
  return copy;
}

template <class T>
DenseMatrix<T> download(Backend<T>& backend, const BlockView<T>& block) {
  DenseMatrix<T> host(block.rows, block.cols);
  backend.download(block, host.data());
  return host;
}

}  // namespace rankfold
