// The fused HALS update. A warp takes a row: it gathers the sparse product, sweeps, extrapolates and adds to
// the loss's cross term, so the product never reaches memory. Lane l owns the coordinates l, l + 32, … and
// touches no other lane's state.
#include "cuda/hals.hpp"

#include "cuda/dense.hpp"
#include "cuda/gather.cuh"
#include "cuda/sparse.hpp"

namespace rankfold::cuda {
namespace {

constexpr Index kSharedBytes = Index{48} << 10;

template <class T>
struct HalsArguments {
  RowProducts<T, T> products;
  /// The products, if cuSPARSE has computed them instead.
  Strided<T> stored_products;
  Strided<T> plain;
  Strided<T> ahead;
  /// The Gram matrix, and then a row of step sizes.
  const T* gram;
  T momentum;
  int sweeps;
  /// For ranks whose state does not fit in shared memory.
  T* global_state;
  double* cross_per_warp;
};

template <class T>
class RowSolver {
 public:
  __device__ RowSolver(const HalsArguments<T>& arguments, T* state)
      : arguments_(arguments),
        rank_(static_cast<int>(arguments.plain.cols)),
        factor_(state),
        product_(factor_ + rank_),
        descent_(product_ + rank_) {}

  /// Returns this lane's share of the row's cross term.
  __device__ T update(Index row) {
    load(row);
    for (int sweep = 0; sweep < arguments_.sweeps; ++sweep) {
      for (int group = 0; group < rank_; group += kWarpSize) sweep_group(group);
    }
    T cross = 0;
    for (int j = lane_index(); j < rank_; j += kWarpSize) {
      const T value = factor_[j];
      const T pushed = value + arguments_.momentum * (value - arguments_.plain.row(row)[j]);
      arguments_.plain.row(row)[j] = value;
      arguments_.ahead.row(row)[j] = pushed > 0 ? pushed : 0;
      cross += product_[j] * value;
    }
    return cross;
  }

 private:
  /// Sets descent = product - gram · factor.
  __device__ void load(Index row) {
    const Strided<T>& stored = arguments_.stored_products;
    for (int first = 0; first < rank_; first += kStripWidth) {
      const StripSums<T> sums =
          stored.data == nullptr ? arguments_.products.strip(row, first) : StripSums<T>();
      for_each_own_column(first, rank_, [&](int place, int j) {
        descent_[j] = product_[j] = stored.data == nullptr ? sums.at[place] : stored.row(row)[j];
        factor_[j] = arguments_.ahead.row(row)[j];
      });
    }
    for (int group = 0; group < rank_; group += kWarpSize) {
      const T value = group + lane_index() < rank_ ? factor_[group + lane_index()] : 0;
      for (unsigned lanes = __ballot_sync(kWholeWarp, value != 0); lanes != 0; lanes &= lanes - 1) {
        spread_change(group, __ffs(static_cast<int>(lanes)) - 1, value);
      }
    }
  }

  /// Every lane works out its own step, and the first that would move takes it. Factors are mostly zeros that
  /// stay zero, so most coordinates cost nothing.
  __device__ void sweep_group(int group) {
    const int j = group + lane_index();
    const T step_size = j < rank_ ? __ldg(gram_row(rank_) + j) : 0;
    const T value = j < rank_ ? factor_[j] : 0;
    for (unsigned waiting = kWholeWarp;;) {
      const T unclamped = j < rank_ ? value + step_size * descent_[j] : 0;
      const T moved = unclamped > 0 ? unclamped : 0;
      const unsigned movers = __ballot_sync(kWholeWarp, moved != value) & waiting;
      if (movers == 0) return;
      const int lane = __ffs(static_cast<int>(movers)) - 1;
      if (lane == lane_index()) factor_[j] = moved;
      spread_change(group, lane, moved - value);
      waiting = ~1U << lane;
    }
  }

  /// Updates the descent direction for the change that `lane` has made to its coordinate in the group.
  __device__ void spread_change(int group, int lane, T own_change) {
    const T change = __shfl_sync(kWholeWarp, own_change, lane);
    const T* weights = gram_row(group + lane);
    for (int j = lane_index(); j < rank_; j += kWarpSize) descent_[j] -= change * __ldg(weights + j);
  }

  [[nodiscard]] __device__ const T* gram_row(Index j) const { return arguments_.gram + j * rank_; }

  const HalsArguments<T>& arguments_;
  int rank_;
  T* factor_;
  T* product_;
  T* descent_;
};

template <class T, bool kSharedState>
__global__ void update_rows(HalsArguments<T> arguments) {
  const Index state_size = hals_state_size(arguments.plain.cols);
  RowSolver<T> solver(arguments, kSharedState ? shared_memory<T>() + warp_in_block() * state_size
                                              : arguments.global_state + warp_index() * state_size);
  double cross = 0;
  for (Index row = warp_index(); row < arguments.plain.rows; row += warp_count()) cross += solver.update(row);
  for (int distance = kWarpSize / 2; distance > 0; distance /= 2)
    cross += __shfl_xor_sync(kWholeWarp, cross, distance);
  if (lane_index() == 0) arguments.cross_per_warp[warp_index()] = cross;
}

template <class T>
const T* stage_gram(Workspace& workspace, const SmallMatrix& gram) {
  std::vector<double> values(gram.data(), gram.data() + gram.size());
  for (const T size : coordinate_step_sizes<T>(gram)) values.push_back(size);
  return workspace.stage<T>(values.data(), std::ssize(values));
}

}  // namespace

template <class T>
double hals_update(Workspace& workspace, const DeviceCsr<T>& s, const HalsStep<T>& step) {
  const Index rank = step.fixed.cols;
  const unsigned blocks = blocks_for_warps(workspace.gpu, s.rows());
  const Index warps = Index{blocks} * kWarpsPerBlock;
  const Index block_state_bytes = kWarpsPerBlock * hals_state_size(rank) * kBytes<T>;
  const bool shared_state = block_state_bytes <= kSharedBytes;
  auto* cross_per_warp =
      workspace.partials.get<double>(warps * (1 + (shared_state ? 0 : hals_state_size(rank))));

  HalsArguments<T> arguments{.plain = unwrap(step.plain),
                             .ahead = unwrap(step.ahead),
                             .gram = stage_gram<T>(workspace, step.gram),
                             .momentum = static_cast<T>(step.momentum),
                             .sweeps = step.sweeps,
                             .global_state = reinterpret_cast<T*>(cross_per_warp + warps),
                             .cross_per_warp = cross_per_warp};
  if (workspace.gpu.tuning.fused_nmf) {
    arguments.products = RowProducts<T, T>::prepare(workspace, s.arrays(), unwrap(step.fixed));
  } else {
    arguments.stored_products = scratch_block<T>(workspace, s.rows(), rank);
    SparseKernels<T>::multiply(workspace, s, unwrap(step.fixed), arguments.stored_products);
  }
  launch(shared_state ? update_rows<T, true> : update_rows<T, false>, blocks, kBlockThreads,
         shared_state ? block_state_bytes : 0, workspace.stream(), arguments);
  return fetch_column_sums(workspace, cross_per_warp, warps, 1).front();
}

template double hals_update(Workspace&, const DeviceCsr<float>&, const HalsStep<float>&);
template double hals_update(Workspace&, const DeviceCsr<double>&, const HalsStep<double>&);

}  // namespace rankfold::cuda
