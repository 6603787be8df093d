#include "solvers/svd.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "solvers/lanczos.hpp"
#include "solvers/orthonormalize.hpp"

namespace rankfold {
namespace {

template <class T>
constexpr double kEpsilon = std::numeric_limits<T>::epsilon();

template <class T>
LanczosOptions lanczos_options(const Backend<T>& backend, const SvdOptions& options) {
  const Index width = options.block_width > 0 ? options.block_width : backend.lanczos_width(options.rank);
  return {
      .rank = options.rank,
      // The margin is for rounding, which Lanczos's own estimate of a residual does not see.
      .tolerance = 0.9 * options.tolerance,
      .block_width = width,
      .max_passes = options.max_iterations > 0 ? options.max_iterations : 2000 + 100 * options.rank / width};
}

Index sketch_width(const Shape& shape, const SvdOptions& options) {
  return std::min(options.rank + options.oversamples, shape.size(shape.short_side()));
}

/// A basis for the dominant range of X (Halko, Martinsson and Tropp, 2011, algorithm 4.4), but for its last
/// orthonormalisation, which extract_triplets does.
template <class T>
Block<T> sketch_range(Backend<T>& backend, const Operator<T>& x, const SvdOptions& options,
                      RandomStream& random, const Monitor& monitor) {
  const Index width = sketch_width(x.shape(), options);
  const Block<T> terms = backend.allocate(x.shape().terms, width);
  Block<T> documents = backend.allocate(x.shape().documents, width);
  backend.fill_gaussian(random.next(), terms);
  x.apply(Side::documents, terms, documents);  // Y = X G
  for (Index pass = 0; pass < options.power_iterations; ++pass) {
    monitor.progress("SVD pass", pass + 1, options.power_iterations);
    // Without these, rounding erases the trailing directions within a few passes.
    orthonormalize<T>(backend, {}, documents, random);
    x.apply(Side::terms, documents, terms);  // Z = Xᵀ Y
    orthonormalize<T>(backend, {}, terms, random);
    x.apply(Side::documents, terms, documents);  // Y = X Z
  }
  return documents;
}

/// The best `rank` triplets whose vectors on `side` lie in the span of `basis`. It works on X and not on the
/// normal operator, so small values keep their accuracy and both sets of vectors come out orthonormal.
template <class T>
Triplets<T> extract_triplets(Backend<T>& backend, const Operator<T>& x, Side side, const Block<T>& basis,
                             Index rank, RandomStream& random) {
  orthonormalize<T>(backend, {}, basis, random);
  const Block<T> image = backend.allocate(x.shape().size(opposite(side)), basis.cols);
  x.apply(opposite(side), basis, image);
  // image = Q R and R = L Σ Mᵀ, so that X or Xᵀ maps (basis M) to (Q L) Σ.
  const DeferredQr qr = deferred_qr<T>(backend, image, random);
  const SmallSvd small = backend.svd(qr.remainder);

  Triplets<T> result{{}, {small.values.begin(), small.values.begin() + rank}};
  result.vectors[side] = basis.narrowed_to(rank);
  result.vectors[opposite(side)] = image.narrowed_to(rank);
  backend.combine(basis, small.right.leading_columns(rank), result.vectors[side], Write::replace);
  backend.combine(image, qr.pending * small.left.leading_columns(rank), result.vectors[opposite(side)],
                  Write::replace);
  return result;
}

/// max(‖X v - σ u‖, ‖Xᵀ u - σ v‖) for each triplet.
template <class T>
std::vector<double> absolute_residuals(Backend<T>& backend, const Operator<T>& x,
                                       const Triplets<T>& triplets) {
  std::vector<double> residuals(triplets.values.size());
  for (const Side side : {Side::documents, Side::terms}) {
    std::vector<double> squares(residuals.size());
    x.visit_shards(side, [&](const SparseRows<T>& shard, Range rows) {
      const std::vector<double> part = backend.squared_residuals(
          shard, triplets.vectors[opposite(side)], triplets.vectors[side].row_range(rows), triplets.values);
      std::ranges::transform(squares, part, squares.begin(), std::plus<>());
    });
    for (Index i = 0; i < std::ssize(residuals); ++i) {
      if (!std::isfinite(squares[i]))
        throw Error(ErrorKind::internal, "the SVD gave values that are not finite");
      residuals[i] = std::max(residuals[i], std::sqrt(squares[i]));
    }
  }
  return residuals;
}

template <class T>
SvdResult<T> lanczos_svd(Backend<T>& backend, const Operator<T>& x, const SvdOptions& options,
                         const Monitor& monitor) {
  RandomStream random{options.seed};
  LanczosOptions lanczos = lanczos_options(backend, options);
  Index passes = 0;
  for (bool last_try = false;; last_try = true) {
    const Subspace<T> subspace = lanczos_subspace(backend, x, lanczos, random, monitor);
    SvdResult<T> result =
        certify(backend, x,
                extract_triplets(backend, x, x.shape().short_side(), subspace.basis, options.rank, random),
                options.tolerance);
    result.iterations = passes += subspace.passes;
    const bool estimates_misled = subspace.converged && !result.converged;
    result.converged = result.converged && subspace.converged;
    // Extraction mixes the vectors of nearly equal values, and their residuals can add up past the tolerance.
    lanczos.tolerance /= 8;
    lanczos.max_passes -= subspace.passes;
    if (estimates_misled && !last_try && !result.limited_by_precision && lanczos.max_passes >= passes)
      continue;
    result.limited_by_precision = result.limited_by_precision || estimates_misled;
    return result;
  }
}

template <class T>
SvdResult<T> randomized_svd(Backend<T>& backend, const Operator<T>& x, const SvdOptions& options,
                            const Monitor& monitor) {
  RandomStream random{options.seed};
  const Block<T> range = sketch_range(backend, x, options, random, monitor);
  SvdResult<T> result =
      certify(backend, x, extract_triplets(backend, x, Side::documents, range, options.rank, random),
              options.tolerance);
  result.iterations = options.power_iterations;
  return result;
}

}  // namespace

template <class T>
SvdResult<T> certify(Backend<T>& backend, const Operator<T>& x, Triplets<T> triplets, double tolerance) {
  std::vector<double> residuals = absolute_residuals(backend, x, triplets);
  std::vector<double>& values = triplets.values;
  const double largest = values.front();
  // Rounding the matrix to T moves each value by about epsilon · σ₁, which no residual shows.
  const bool limited_by_precision = kEpsilon<T> * largest > 3e-5 * values.back();

  const double longest = static_cast<double>(x.shape().size(opposite(x.shape().short_side())));
  const double noise = kEpsilon<T> * largest * std::max(32.0, 4 * std::sqrt(longest));
  bool negligible = false;
  for (Index i = 0; i < std::ssize(values) && largest > 0; ++i) {
    negligible = negligible || (values[i] <= noise && residuals[i] >= tolerance * values[i]);
    residuals[i] = negligible ? (residuals[i] + values[i]) / largest : residuals[i] / values[i];
    if (negligible) values[i] = 0;
  }
  const bool converged = *std::ranges::max_element(residuals) <= tolerance;
  return {std::move(triplets), std::move(residuals), 0, converged, limited_by_precision};
}

template <class T>
Workload svd_workload(const Backend<T>& backend, const Shape& shape, const SvdOptions& options) {
  Workload workload{shape.documents, shape.terms, shape.nonzeros, options.rank};
  const Index both_sides = shape.documents + shape.terms;
  if (options.solver == SvdSolver::randomized) {
    workload.order = sketch_width(shape, options);
    workload.block_elements = both_sides * workload.order;
    return workload;
  }
  const LanczosOptions lanczos = lanczos_options(backend, options);
  const Index length = shape.size(shape.short_side());
  workload.order = lanczos_capacity(length, lanczos);
  workload.normal_width = std::min(lanczos.block_width, length);
  workload.block_elements = std::max(length * (workload.order + 2 * workload.normal_width + options.rank),
                                     both_sides * options.rank);
  return workload;
}

template <class T>
SvdResult<T> truncated_svd(Backend<T>& backend, const Operator<T>& x, const SvdOptions& options,
                           const Monitor& monitor) {
  return options.solver == SvdSolver::randomized ? randomized_svd(backend, x, options, monitor)
                                                 : lanczos_svd(backend, x, options, monitor);
}

template <class T>
Triplets<T> rough_svd(Backend<T>& backend, const Operator<T>& x, const SvdOptions& options,
                      const Monitor& monitor) {
  RandomStream random{options.seed};
  LanczosOptions lanczos = lanczos_options(backend, options);
  lanczos.find_every_copy = false;
  const Subspace<T> subspace = lanczos_subspace(backend, x, lanczos, random, monitor);
  return extract_triplets(backend, x, x.shape().short_side(), subspace.basis, options.rank, random);
}

template SvdResult<float> certify(Backend<float>&, const Operator<float>&, Triplets<float>, double);
template SvdResult<double> certify(Backend<double>&, const Operator<double>&, Triplets<double>, double);
template Workload svd_workload(const Backend<float>&, const Shape&, const SvdOptions&);
template Workload svd_workload(const Backend<double>&, const Shape&, const SvdOptions&);
template SvdResult<float> truncated_svd(Backend<float>&, const Operator<float>&, const SvdOptions&,
                                        const Monitor&);
template SvdResult<double> truncated_svd(Backend<double>&, const Operator<double>&, const SvdOptions&,
                                         const Monitor&);
template Triplets<float> rough_svd(Backend<float>&, const Operator<float>&, const SvdOptions&,
                                   const Monitor&);
template Triplets<double> rough_svd(Backend<double>&, const Operator<double>&, const SvdOptions&,
                                    const Monitor&);

}  // namespace rankfold
