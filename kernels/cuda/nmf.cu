// The fused NMF updates. A warp takes a row: it gathers the sparse product, sweeps, extrapolates and adds to
// the loss, so the product never reaches memory. Lane l owns the coordinates l, l + 32, … and touches no
// other lane's state.
#include "cuda/nmf.hpp"

#include "cuda/dense.hpp"
#include "cuda/gather.cuh"

namespace rankfold::cuda {
namespace {

constexpr Index kSharedBytes = Index{48} << 10;

/// Products that a library has computed, in the form of RowProducts.
template <class T>
struct StoredProducts {
  Strided<T> products;

  __device__ StripSums<T> strip(Index row, int first, double& /*loss*/) const {
    StripSums<T> sums;
    for_each_own_column(first, products.cols,
                        [&](int place, int col) { sums.at[place] = products.row(row)[col]; });
    return sums;
  }
};

/// A FactorStep as the kernel takes it.
template <class T>
struct StepArguments {
  UpdateRule rule;
  Strided<T> plain;
  Strided<T> ahead;
  /// The Gram matrix, then a row of step sizes, then the linear term.
  const T* constants;
  T momentum;
  int sweeps;
  T settled;
  T floor;
  /// For ranks whose state does not fit in shared memory.
  T* global_state;
  double* result_per_warp;
};

template <class T>
class RowSolver {
 public:
  __device__ RowSolver(const StepArguments<T>& step, T* state)
      : step_(step),
        rank_(static_cast<int>(step.plain.cols)),
        factor_(state),
        product_(factor_ + rank_),
        descent_(product_ + rank_) {}

  /// Adds this lane's share of the row's part of the loss to `result`.
  template <class Products>
  __device__ void update(const Products& products, Index row, double& result) {
    for (int first = 0; first < rank_; first += kStripWidth) {
      const StripSums<T> sums = products.strip(row, first, result);
      for_each_own_column(first, rank_, [&](int place, int j) {
        product_[j] = sums.at[place];
        factor_[j] = step_.ahead.row(row)[j];
      });
    }
    // The KL gather reads the whole of this row of `ahead` in every lane, and it is about to be written.
    __syncwarp();
    step_.rule == UpdateRule::hals ? sweep_coordinates() : sweep_multiplicatively();

    T cross = 0;
    for (int j = lane_index(); j < rank_; j += kWarpSize) {
      const T value = factor_[j];
      const T pushed = value + step_.momentum * (value - step_.plain.row(row)[j]);
      step_.plain.row(row)[j] = value;
      step_.ahead.row(row)[j] = std::max<T>(pushed, step_.rule == UpdateRule::hals ? 0 : value);
      cross += product_[j] * value;
    }
    if (step_.rule != UpdateRule::multiplicative_kl) result += cross;
  }

 private:
  __device__ void sweep_coordinates() {
    for (int j = lane_index(); j < rank_; j += kWarpSize) descent_[j] = product_[j] - linear(j);
    subtract_fitted();
    for (int sweep = 0; sweep < step_.sweeps; ++sweep) {
      T largest_move = 0;
      T size = 0;
      for (int group = 0; group < rank_; group += kWarpSize) {
        const int j = group + lane_index();
        const T before = j < rank_ ? factor_[j] : 0;
        sweep_group(group, before);
        if (step_.settled > 0 && j < rank_) {
          const T length = std::sqrt(__ldg(gram_row(j) + j));
          largest_move = std::max(largest_move, length * std::abs(factor_[j] - before));
          size += length * factor_[j];
        }
      }
      if (step_.settled > 0 && __ballot_sync(kWholeWarp, largest_move > step_.settled * warp_sum(size)) == 0)
        return;
    }
  }

  /// Every lane works out its own step, and the first that would move takes it. Factors are mostly zeros that
  /// stay zero, so most coordinates cost nothing.
  __device__ void sweep_group(int group, T value) {
    const int j = group + lane_index();
    const T step_size = j < rank_ ? __ldg(gram_row(rank_) + j) : 0;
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

  __device__ void sweep_multiplicatively() {
    const bool is_kl = step_.rule == UpdateRule::multiplicative_kl;
    for (int sweep = 0; sweep < step_.sweeps; ++sweep) {
      for (int j = lane_index(); j < rank_; j += kWarpSize) {
        descent_[j] = -(linear(j) + kLeastDivisor<T> + (is_kl ? __ldg(gram_row(j) + j) * factor_[j] : 0));
      }
      if (!is_kl) subtract_fitted();
      for (int j = lane_index(); j < rank_; j += kWarpSize)
        factor_[j] = std::max(factor_[j] * product_[j] / -descent_[j], step_.floor);
    }
  }

  /// descent -= gram · factor.
  __device__ void subtract_fitted() {
    for (int group = 0; group < rank_; group += kWarpSize) {
      const T value = group + lane_index() < rank_ ? factor_[group + lane_index()] : 0;
      for (unsigned lanes = __ballot_sync(kWholeWarp, value != 0); lanes != 0; lanes &= lanes - 1) {
        spread_change(group, __ffs(static_cast<int>(lanes)) - 1, value);
      }
    }
  }

  /// Updates the descent direction for the change that `lane` has made to its coordinate in the group.
  __device__ void spread_change(int group, int lane, T own_change) {
    const T change = __shfl_sync(kWholeWarp, own_change, lane);
    const T* weights = gram_row(group + lane);
    for (int j = lane_index(); j < rank_; j += kWarpSize) descent_[j] -= change * __ldg(weights + j);
  }

  [[nodiscard]] __device__ const T* gram_row(Index j) const { return step_.constants + j * rank_; }
  [[nodiscard]] __device__ T linear(int j) const { return __ldg(gram_row(rank_ + 1) + j); }

  const StepArguments<T>& step_;
  int rank_;
  T* factor_;
  T* product_;
  T* descent_;
};

template <class T, class Products, bool kSharedState>
__global__ void update_rows(Products products, StepArguments<T> step) {
  const Index state_size = nmf_state_size(step.plain.cols);
  RowSolver<T> solver(step, kSharedState ? shared_memory<T>() + warp_in_block() * state_size
                                         : step.global_state + warp_index() * state_size);
  double result = 0;
  for (Index row = warp_index(); row < step.plain.rows; row += warp_count())
    solver.update(products, row, result);
  result = warp_sum(result);
  if (lane_index() == 0) step.result_per_warp[warp_index()] = result;
}

template <class T>
const T* stage_constants(Workspace& workspace, const FactorStep<T>& step) {
  std::vector<double> values(step.gram.data(), step.gram.data() + step.gram.size());
  for (const T size : step.step_sizes()) values.push_back(size);
  values.insert(values.end(), step.linear.begin(), step.linear.end());
  return workspace.stage<T>(values.data(), std::ssize(values));
}

/// `prepare` is given room for `extra_results` more parts of the loss, and returns the products.
template <class T, class Prepare>
double run_step(Workspace& workspace, const FactorStep<T>& step, Index extra_results,
                const Prepare& prepare) {
  const Index state_size = nmf_state_size(step.plain.cols);
  const unsigned blocks = blocks_for_warps(workspace.gpu, step.plain.rows);
  const Index warps = Index{blocks} * kWarpsPerBlock;
  const Index shared_bytes = kWarpsPerBlock * state_size * kBytes<T>;
  const bool shared_state = shared_bytes <= kSharedBytes;
  const Index results = warps + extra_results;
  auto* partials = workspace.partials.get<double>(results + (shared_state ? 0 : warps * state_size));

  const auto products = prepare(partials + warps);
  using Products = std::remove_const_t<decltype(products)>;
  launch(shared_state ? update_rows<T, Products, true> : update_rows<T, Products, false>, blocks,
         kBlockThreads, shared_state ? shared_bytes : 0, workspace.stream(), products,
         {step.rule, unwrap(step.plain), unwrap(step.ahead), stage_constants(workspace, step),
          static_cast<T>(step.momentum), step.sweeps, static_cast<T>(step.settled),
          static_cast<T>(step.floor), reinterpret_cast<T*>(partials + results), partials});
  // Without the result there is no need to wait.
  return step.measures ? fetch_column_sums(workspace, partials, results, 1).front() : 0;
}

}  // namespace

template <class T>
double update_factor(Workspace& workspace, const DeviceCsr<T>& s, const FactorStep<T>& step) {
  const PlainGather<T, T> plain{s.arrays(), unwrap(step.fixed)};
  if (step.rule != UpdateRule::multiplicative_kl) {
    return run_step(workspace, step, 0, [&](double* /*loss*/) {
      return RowProducts<PlainGather<T, T>>::prepare(workspace, plain);
    });
  }
  return run_step(workspace, step, piece_warps(workspace.gpu, s.arrays().pieces), [&](double* loss) {
    return RowProducts<KlGather<T>>::prepare(workspace, {plain, unwrap(step.ahead), step.measures}, loss);
  });
}

template <class T>
double update_factor(Workspace& workspace, const Strided<T>& products, const FactorStep<T>& step) {
  return run_step(workspace, step, 0, [&](double* /*loss*/) { return StoredProducts<T>{products}; });
}

template double update_factor(Workspace&, const DeviceCsr<float>&, const FactorStep<float>&);
template double update_factor(Workspace&, const DeviceCsr<double>&, const FactorStep<double>&);
template double update_factor(Workspace&, const Strided<float>&, const FactorStep<float>&);
template double update_factor(Workspace&, const Strided<double>&, const FactorStep<double>&);

}  // namespace rankfold::cuda
