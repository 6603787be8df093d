// One warp's sparse row times a tall block, for the kernels that fuse it with other work. Lanes lie along the
// block's columns, so that each entry's gather is one coalesced read.
#pragma once

#include "cuda/device_csr.hpp"
#include "cuda/grid.cuh"

namespace rankfold::cuda {

inline constexpr int kColumnsPerLane = 4;
inline constexpr int kStripWidth = kColumnsPerLane * kWarpSize;

/// A lane's share of a strip of columns, in registers.
template <class Sum>
struct StripSums {
  Sum at[kColumnsPerLane] = {};  // NOLINT(modernize-avoid-c-arrays): std::array is host code.
};

/// Calls visit(place in StripSums, column) for this lane's columns in the strip that begins at `first`.
template <class Visit>
__device__ void for_each_own_column(int first, Index cols, const Visit& visit) {
#pragma unroll
  for (int place = 0; place < kColumnsPerLane; ++place) {
    const int col = first + place * kWarpSize + lane_index();
    if (col < cols) visit(place, col);
  }
}

template <class Sum, class T>
__device__ StripSums<Sum> gather_entries(const CsrArrays<T>& s, int begin, int end, const Strided<T>& in,
                                         int first) {
  StripSums<Sum> sums;
#pragma unroll 4
  for (int at = begin; at < end; ++at) {
    const Sum value = __ldg(s.values + at);
    const T* source = in.row(__ldg(s.columns + at));
    for_each_own_column(first, in.cols,
                        [&](int place, int col) { sums.at[place] += value * __ldg(source + col); });
  }
  return sums;
}

/// Row p of `piece_sums` = piece p · in.
template <class Sum, class T>
__global__ void gather_pieces(CsrArrays<T> s, Strided<T> in, Sum* piece_sums) {
  for (Index piece = warp_index(); piece < s.pieces; piece += warp_count()) {
    int row = 0;
    for (int beyond = s.rows; beyond - row > 1;) {
      const int middle = row + (beyond - row) / 2;
      (s.first_piece[middle] <= piece ? row : beyond) = middle;
    }
    const int begin = s.offsets[row] + static_cast<int>(piece - s.first_piece[row]) * s.piece_length;
    const int end = std::min(begin + s.piece_length, s.offsets[row + 1]);
    for (int first = 0; first < in.cols; first += kStripWidth) {
      const StripSums<Sum> sums = gather_entries<Sum>(s, begin, end, in, first);
      for_each_own_column(first, in.cols,
                          [&](int place, int col) { piece_sums[piece * in.cols + col] = sums.at[place]; });
    }
  }
}

/// The rows of S · in. The long ones have been summed piece by piece beforehand.
template <class Sum, class T>
struct RowProducts {
  CsrArrays<T> s;
  Strided<T> in;
  const Sum* piece_sums = nullptr;

  static RowProducts prepare(Workspace& workspace, const CsrArrays<T>& s, const Strided<T>& in) {
    Sum* piece_sums = workspace.pieces.get<Sum>(s.pieces * in.cols);
    if (s.pieces > 0) {
      launch(gather_pieces<Sum, T>, blocks_for_warps(workspace.gpu, s.pieces), kBlockThreads, 0,
             workspace.stream(), s, in, piece_sums);
    }
    return {s, in, piece_sums};
  }

  [[nodiscard]] __device__ StripSums<Sum> strip(Index row, int first) const {
    const int begin = s.offsets[row];
    const int end = s.offsets[row + 1];
    if (end - begin <= s.piece_length) return gather_entries<Sum>(s, begin, end, in, first);
    StripSums<Sum> sums;
    for (Index piece = s.first_piece[row]; piece < s.first_piece[row + 1]; ++piece) {
      for_each_own_column(first, in.cols,
                          [&](int place, int col) { sums.at[place] += piece_sums[piece * in.cols + col]; });
    }
    return sums;
  }
};

}  // namespace rankfold::cuda
