// Hierarchical alternating least squares with extrapolation (Ang and Gillis, 2019). W has a row for each
// document; H is stored transposed, with a row for each term, so that one kernel updates both.
#include "solvers/nmf.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "solvers/nndsvd.hpp"

namespace rankfold {
namespace {

/// The sparse product costs more than a sweep, so each product serves two.
constexpr int kSweeps = 2;
/// The fit ends by solving for W with H fixed.
constexpr int kFinalSweeps = 8;

SvdOptions start_options(const NmfOptions& options) {
  return {.rank = options.rank, .tolerance = 0.1, .seed = options.seed, .block_width = options.block_width};
}

/// The extrapolation weight β, which grows while steps lower the loss.
class Momentum {
 public:
  [[nodiscard]] double weight() const { return weight_; }

  void reward() {
    weight_ = std::min(cap_, 1.05 * weight_);
    cap_ = std::min(1.0, 1.01 * cap_);
  }

  void punish() {
    cap_ = weight_;
    weight_ /= 1.5;
  }

 private:
  double weight_ = 0.5;
  double cap_ = 1;
};

/// Decides from the losses so far when a fit is done.
class StoppingRule {
 public:
  /// `negligible` is the change that counts as none at this loss.
  bool is_done(double loss, double negligible) {
    losses_.push_back(loss);
    if (loss < best_ - negligible) {
      best_ = loss;
      best_iteration_ = std::ssize(losses_);
    }
    if (std::ssize(losses_) <= kCalmIterations) return false;
    const auto [lowest, highest] = std::minmax_element(losses_.end() - 1 - kCalmIterations, losses_.end());
    return *highest - *lowest <= negligible || std::ssize(losses_) - best_iteration_ >= kFruitlessIterations;
  }

 private:
  /// One small gain can be a pause before the momentum builds up.
  static constexpr Index kCalmIterations = 3;
  /// Near an exact fit, rounding makes the loss jitter for ever.
  static constexpr Index kFruitlessIterations = 20;

  std::vector<double> losses_;
  double best_ = std::numeric_limits<double>::infinity();
  Index best_iteration_ = 0;
};

template <class T>
class Hals {
 public:
  Hals(Backend<T>& backend, const Operator<T>& x, PerSide<Block<T>> start)
      : backend_(backend), x_(x), plain_(std::move(start)) {
    for (const Side side : {Side::documents, Side::terms}) {
      ahead_[side] = backend.allocate(plain_[side].rows, plain_[side].cols);
    }
    forget_momentum();
  }

  /// An iteration reads the matrix twice, and passes over each factor's two blocks about three times.
  NmfResult<T> solve(const NmfOptions& options, const Monitor& monitor) {
    const double total = x_.squared_norm();
    const double noise = 2 * std::numeric_limits<T>::epsilon() * total;
    const double blurred = 1e4 * noise;
    NmfResult<T> result;
    Momentum momentum;
    double loss = std::numeric_limits<double>::infinity();
    StoppingRule rule;
    while (!result.converged && result.iterations < options.max_iterations) {
      monitor.progress("NMF iteration", ++result.iterations, 0);
      gram_.documents = backend_.gram(ahead_.documents, ahead_.documents);
      update(Side::terms, momentum.weight(), kSweeps);
      const double previous = std::exchange(loss, update_documents(momentum.weight(), kSweeps));

      result.converged =
          loss <= noise || rule.is_done(loss, std::max(options.tolerance * std::min(loss, total - loss),
                                                       noise * (1 - loss / total)));
      if (options.stop_when_limited && loss < blurred / 2) break;
      if (loss <= previous) {
        momentum.reward();
      } else {
        momentum.punish();
        forget_momentum();
      }
    }
    backend_.copy(plain_.documents, ahead_.documents);
    result.squared_error = std::max(update_documents(0, kFinalSweeps), 0.0);
    if (!std::isfinite(result.squared_error))
      throw Error(ErrorKind::internal, "NMF gave values that are not finite");
    result.limited_by_precision = result.squared_error < blurred;
    result.factors = {plain_.documents, ahead_.terms};
    result.dead_topics = arrange_topics(result.factors);
    return result;
  }

 private:
  void forget_momentum() {
    for (const Side side : {Side::documents, Side::terms}) backend_.copy(plain_[side], ahead_[side]);
  }

  /// Updates one factor against the other's extrapolation, whose Gram matrix is in gram_, and returns ⟨X, W
  /// H⟩.
  double update(Side side, double momentum, int sweeps) {
    double cross = 0;
    x_.visit_shards(side, [&](const SparseRows<T>& shard, Range rows) {
      cross += backend_.hals_update(
          shard, {ahead_[opposite(side)], gram_[opposite(side)], plain_[side].row_range(rows),
                  ahead_[side].row_range(rows), momentum, sweeps});
    });
    return cross;
  }

  /// Returns the loss of the new plain W with the extrapolated H: ‖X‖² - 2 ⟨X, W H⟩ + ⟨Wᵀ W, H Hᵀ⟩.
  double update_documents(double momentum, int sweeps) {
    gram_.terms = backend_.gram(ahead_.terms, ahead_.terms);
    const double cross = update(Side::documents, momentum, sweeps);
    gram_.documents = backend_.gram(plain_.documents, plain_.documents);
    return x_.squared_norm() - 2 * cross + inner_product(gram_.documents, gram_.terms);
  }

  /// Puts the heaviest topics first, gives their term vectors unit length, and counts the dead ones.
  Index arrange_topics(const PerSide<Block<T>>& factors) {
    const Index rank = gram_.terms.rows();
    const auto weight = [&](Index j) { return gram_.documents(j, j) * gram_.terms(j, j); };
    std::vector<Index> order(rank);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater<>(), weight);

    const double negligible = std::pow(32 * std::numeric_limits<T>::epsilon(), 2) * x_.squared_norm();
    PerSide<SmallMatrix> moves{SmallMatrix(rank, rank), SmallMatrix(rank, rank)};
    Index alive = 0;
    for (; alive < rank && weight(order[alive]) > negligible; ++alive) {
      const double length = std::sqrt(gram_.terms(order[alive], order[alive]));
      moves.documents(order[alive], alive) = length;
      moves.terms(order[alive], alive) = 1 / length;
    }
    for (const Side side : {Side::documents, Side::terms}) {
      backend_.combine(factors[side], moves[side], factors[side], Write::replace);
    }
    return rank - alive;
  }

  Backend<T>& backend_;
  const Operator<T>& x_;
  PerSide<Block<T>> plain_;
  PerSide<Block<T>> ahead_;
  PerSide<SmallMatrix> gram_;
};

}  // namespace

template <class T>
Workload nmf_workload(const Backend<T>& backend, const Shape& shape, const NmfOptions& options) {
  Workload workload = svd_workload(backend, shape, start_options(options));
  workload.block_elements =
      std::max(workload.block_elements, 2 * (shape.documents + shape.terms) * options.rank);
  workload.uses_hals = true;
  return workload;
}

template <class T>
NmfResult<T> nmf(Backend<T>& backend, const Operator<T>& x, const NmfOptions& options,
                 const Monitor& monitor) {
  PerSide<Block<T>> start = nndsvd(backend, rough_svd(backend, x, start_options(options), monitor));
  return Hals<T>(backend, x, std::move(start)).solve(options, monitor);
}

template Workload nmf_workload(const Backend<float>&, const Shape&, const NmfOptions&);
template Workload nmf_workload(const Backend<double>&, const Shape&, const NmfOptions&);
template NmfResult<float> nmf(Backend<float>&, const Operator<float>&, const NmfOptions&, const Monitor&);
template NmfResult<double> nmf(Backend<double>&, const Operator<double>&, const NmfOptions&, const Monitor&);

}  // namespace rankfold
