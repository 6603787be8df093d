#pragma once

#include "api/backend.hpp"
#include "cuda/memory.hpp"

namespace rankfold::cuda {

/// cuSPARSE takes 32-bit offsets with 32-bit columns, and its SpMM fails near 2^31 entries.
inline constexpr Index kMostNonzeros = Index{1} << 30;

inline void require_few_enough(Index nonzeros) {
  if (nonzeros <= kMostNonzeros) return;
  throw Error(ErrorKind::out_of_memory, "the matrix has " + std::to_string(nonzeros) +
                                            " nonzeros, and the GPU takes at most " +
                                            std::to_string(kMostNonzeros) + " at a time");
}

/// What kernels take. The commonest terms hold a large share of all entries, so rows longer than piece_length
/// are cut into pieces that many warps sum: row i has the pieces first_piece[i] to first_piece[i + 1] - 1.
template <class T>
struct CsrArrays {
  int rows = 0;
  const int* offsets = nullptr;
  const int* columns = nullptr;
  const T* values = nullptr;
  const int* first_piece = nullptr;
  int piece_length = 0;
  int pieces = 0;
};

/// A short row has none.
constexpr int pieces_of(int row_length, int piece_length) {
  return row_length > piece_length ? (row_length + piece_length - 1) / piece_length : 0;
}

/// An upper bound on CsrArrays::pieces.
inline Index most_pieces(Index nonzeros, const Tuning& tuning) { return 2 * nonzeros / tuning.piece_length; }

/// scale · the values of a matrix on the device, as T. They are copied only if they have to be.
template <class T>
DeviceArray<T> adopt_values(const Gpu& gpu, const GivenArrays& matrix, double scale);

template <class T>
class DeviceCsr final : public MatrixRows<T> {
 public:
  /// Uploads scale · matrix, which must be sparse.
  DeviceCsr(Workspace& workspace, const AnyMatrixView& matrix, double scale);

  /// The same for the arrays of a RemoteMatrix, which it borrows where it can.
  DeviceCsr(const Gpu& gpu, const GivenArrays& matrix, double scale);

  /// Borrows arrays that are complete, or will be before the stream reads them.
  DeviceCsr(const CsrArrays<T>& arrays, Index cols, Index nonzeros);

  /// Builds the transpose on the device. cuSPARSE's own transposed SpMM is much slower than a second matrix.
  DeviceCsr(Workspace& workspace, const DeviceCsr& original);

  [[nodiscard]] const CsrArrays<T>& arrays() const { return arrays_; }
  [[nodiscard]] cusparseSpMatDescr_t descriptor() const { return descriptor_.get(); }

  static Index bytes(Index rows, Index nonzeros) {
    return 2 * (rows + 1) * kBytes<int> + nonzeros * (kBytes<int> + kBytes<T>);
  }

 private:
  struct Sizes {
    Index rows;
    Index cols;
    Index nonzeros;
  };

  explicit DeviceCsr(const Sizes& sizes);
  void finish(const Gpu& gpu);
  void describe();

  DeviceArray<int> offsets_;
  DeviceArray<int> columns_;
  DeviceArray<T> values_;
  DeviceArray<int> first_piece_;
  CsrArrays<T> arrays_;
  Owned<cusparseSpMatDescr_t, cusparseDestroySpMat> descriptor_;
};

}  // namespace rankfold::cuda
