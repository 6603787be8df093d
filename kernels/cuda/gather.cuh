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

/// Sums the rows of `in`, each times its entry of S.
template <class SumType, class T>
struct PlainGather {
  using Sum = SumType;

  CsrArrays<T> s;
  Strided<T> in;

  __device__ void add(Sum weight, int column, int first, StripSums<Sum>& sums) const {
    const T* source = in.row(column);
    for_each_own_column(first, in.cols,
                        [&](int place, int col) { sums.at[place] += weight * __ldg(source + col); });
  }

  __device__ StripSums<Sum> operator()(Index /*row*/, int begin, int end, int first, double& /*loss*/) const {
    StripSums<Sum> sums;
#pragma unroll 4
    for (int at = begin; at < end; ++at) add(__ldg(s.values + at), __ldg(s.columns + at), first, sums);
    return sums;
  }
};

/// The same with each entry divided by its fitted value. Each lane works out the ratio of one of 32 entries,
/// and adds its part of the KL loss; their rows of `in` are then still in the cache for the gather.
template <class T>
struct KlGather : PlainGather<T, T> {
  Strided<T> factors;
  bool measures = false;

  __device__ StripSums<T> operator()(Index row, int begin, int end, int first, double& loss) const {
    StripSums<T> sums;
    for (int batch = begin; batch < end; batch += kWarpSize) {
      const int at = batch + lane_index();
      const T ratio = at < end ? ratio_at(row, at, measures && first == 0, loss) : 0;
      for (int lane = 0; lane < std::min(end - batch, int{kWarpSize}); ++lane) {
        this->add(__shfl_sync(kWholeWarp, ratio, lane), __ldg(this->s.columns + batch + lane), first, sums);
      }
    }
    return sums;
  }

  __device__ T ratio_at(Index row, int at, bool measure, double& loss) const {
    const T* own = factors.row(row);
    const T* other = this->in.row(__ldg(this->s.columns + at));
    T fitted = kLeastDivisor<T>;
#pragma unroll 4
    for (int j = 0; j < factors.cols; ++j) fitted += own[j] * __ldg(other + j);
    const T value = __ldg(this->s.values + at);
    const T ratio = std::clamp(value / fitted, T{kLeastDivisor<T>}, T{kLargestRatio<T>});
    if (measure) loss += value * (std::log(ratio) - 1);
    return ratio;
  }
};

__device__ inline double warp_sum(double value) {
  for (int distance = kWarpSize / 2; distance > 0; distance /= 2)
    value += __shfl_xor_sync(kWholeWarp, value, distance);
  return value;
}

/// Row p of `piece_sums` is the gather over piece p. Each warp writes its part of the loss, if that is
/// wanted.
template <class Gather>
__global__ void gather_pieces(Gather gather, typename Gather::Sum* piece_sums, double* loss_per_warp) {
  const auto& s = gather.s;
  const Index cols = gather.in.cols;
  double loss = 0;
  for (Index piece = warp_index(); piece < s.pieces; piece += warp_count()) {
    int row = 0;
    for (int beyond = s.rows; beyond - row > 1;) {
      const int middle = row + (beyond - row) / 2;
      (s.first_piece[middle] <= piece ? row : beyond) = middle;
    }
    const int begin = s.offsets[row] + static_cast<int>(piece - s.first_piece[row]) * s.piece_length;
    const int end = std::min(begin + s.piece_length, s.offsets[row + 1]);
    for (int first = 0; first < cols; first += kStripWidth) {
      const auto sums = gather(row, begin, end, first, loss);
      for_each_own_column(first, cols,
                          [&](int place, int col) { piece_sums[piece * cols + col] = sums.at[place]; });
    }
  }
  if (loss_per_warp == nullptr) return;
  loss = warp_sum(loss);
  if (lane_index() == 0) loss_per_warp[warp_index()] = loss;
}

/// The warps that gather_pieces runs in.
inline Index piece_warps(const Gpu& gpu, Index pieces) {
  return pieces > 0 ? Index{blocks_for_warps(gpu, pieces)} * kWarpsPerBlock : 0;
}

/// The gathers of whole rows. The long ones have been summed piece by piece beforehand.
template <class Gather>
struct RowProducts {
  using Sum = typename Gather::Sum;

  Gather gather;
  const Sum* piece_sums = nullptr;

  static RowProducts prepare(Workspace& workspace, const Gather& gather, double* loss_per_warp = nullptr) {
    Sum* piece_sums = workspace.pieces.get<Sum>(gather.s.pieces * gather.in.cols);
    if (const Index warps = piece_warps(workspace.gpu, gather.s.pieces); warps > 0) {
      launch(gather_pieces<Gather>, blocks_for_warps(workspace.gpu, warps), kBlockThreads, 0,
             workspace.stream(), gather, piece_sums, loss_per_warp);
    }
    return {gather, piece_sums};
  }

  __device__ StripSums<Sum> strip(Index row, int first, double& loss) const {
    const auto& s = gather.s;
    const Index cols = gather.in.cols;
    const int begin = s.offsets[row];
    const int end = s.offsets[row + 1];
    if (end - begin <= s.piece_length) return gather(row, begin, end, first, loss);
    StripSums<Sum> sums;
    for (Index piece = s.first_piece[row]; piece < s.first_piece[row + 1]; ++piece) {
      for_each_own_column(first, cols,
                          [&](int place, int col) { sums.at[place] += piece_sums[piece * cols + col]; });
    }
    return sums;
  }
};

}  // namespace rankfold::cuda
