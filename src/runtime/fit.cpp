#include "runtime/fit.hpp"

#include <fmt/core.h>

#include <cmath>
#include <limits>
#include <numeric>
#include <optional>

#include "runtime/problem.hpp"
#include "runtime/spot_check.hpp"

namespace rankfold {
namespace {

/// Below this, float32 rounding is too close to the tolerance to be worth a try.
constexpr double kTightestFloat32Tolerance = 1e-5;

void check_problem(const SparseMatrix& matrix, Index rank, double tolerance, Index block_width) {
  const Index limit = std::min(matrix.rows(), matrix.cols());
  if (rank < 1 || rank > limit) {
    throw Error(ErrorKind::invalid_argument,
                fmt::format("k is {}, but it must be between 1 and {} for {} documents and {} terms", rank,
                            limit, matrix.rows(), matrix.cols()));
  }
  if (!(tolerance > 0 && tolerance < 1)) {
    throw Error(ErrorKind::invalid_argument,
                fmt::format("--tol is {}, but it must be between 0 and 1", tolerance));
  }
  // One vector cannot tell a repeated value from a single one.
  if (block_width == 1 || block_width > 1024) {
    throw Error(ErrorKind::invalid_argument,
                fmt::format("--block-width is {}, but it must be between 2 and 1024", block_width));
  }
  if (!std::isfinite(std::sqrt(matrix.scaled_squared_norm()) / matrix.scale())) {
    throw Error(ErrorKind::invalid_input,
                "the norm of the matrix is beyond the range of float64; scale it down");
  }
}

/// Whether factors in the units of the matrix stay well inside the range of float32.
bool fits_float32(const SparseMatrix& matrix) {
  const double norm = std::sqrt(matrix.scaled_squared_norm()) / matrix.scale();
  return norm == 0 || (norm < 0x1p120 && matrix.largest_magnitude() > 0x1p-110);
}

/// Calls attempt(T(), may_decline), which returns a model or, if it may, nothing because T is too coarse.
template <class Attempt>
Model solve_in_precision(const Device& device, const SparseMatrix& matrix, Precision precision,
                         bool try_float32, const Attempt& attempt) {
  if (precision == Precision::float32) {
    if (fits_float32(matrix)) return attempt(float(), false).value();
    throw Error(
        ErrorKind::invalid_argument,
        fmt::format("values as large as {} give factors outside the range of float32; use --precision f64",
                    matrix.largest_magnitude()));
  }
  if (precision == Precision::automatic && try_float32 && fits_float32(matrix) &&
      device.name() != "reference") {
    if (std::optional<Model> model = attempt(float(), true)) return std::move(*model);
  }
  return attempt(double(), false).value();
}

template <class Options, class Result>
Model describe_run(const Device& device, const Dataset& data, const Options& options, const Result& result) {
  Model model;
  model.labels = data.labels;
  model.documents = data.matrix.rows();
  model.terms = data.matrix.cols();
  model.rank = options.rank;
  model.device = device.name();
  model.seed = options.seed;
  model.tolerance = options.tolerance;
  model.iterations = result.iterations;
  model.converged = result.converged;
  return model;
}

double share_of(double part, const SparseMatrix& matrix) {
  return matrix.scaled_squared_norm() > 0 ? std::clamp(part / matrix.scaled_squared_norm(), 0.0, 1.0) : 0;
}

template <class T>
std::optional<Model> attempt_svd(Device& device, const Dataset& data, const SvdRequest& request,
                                 bool may_decline, const Monitor& monitor) {
  const SparseMatrix& matrix = data.matrix;
  // The randomized solver's sketch has a row for each of the caller's terms.
  const bool compact =
      request.compact_terms && !device.is_accelerator() && request.options.solver != SvdSolver::randomized;
  const Problem<T> problem(device, matrix, compact, request.options.rank,
                           [&](const Backend<T>& backend, const Shape& shape) {
                             return svd_workload(backend, shape, request.options);
                           });
  const SvdResult<T> result = truncated_svd(problem.backend(), problem.x(), request.options, monitor);
  if (may_decline && result.limited_by_precision) return std::nullopt;

  const PerSide<Block<T>>& vectors = result.triplets.vectors;
  DenseMatrix<T> left =
      request.keep_left_vectors ? download(problem.backend(), vectors.documents) : DenseMatrix<T>();
  problem.x().apply(Side::documents, vectors.terms, vectors.documents);
  PerSide<DenseMatrix<T>> factors = problem.download_factors(vectors);
  if (device.is_accelerator()) spot_check_svd(matrix, factors, result.triplets.values, result.residuals);

  const std::vector<double> signs = signs_of_largest_entries(factors.terms);
  scale_columns(factors.terms, signs, 1);
  scale_columns(left, signs, 1);
  scale_columns(factors.documents, signs, 1 / matrix.scale());

  Model model = describe_run(device, data, request.options, result);
  model.solver = request.options.solver == SvdSolver::lanczos ? "lanczos" : "randomized";
  model.term_topics = std::move(factors.terms);
  model.document_topics = std::move(factors.documents);
  model.left_vectors = std::move(left);
  const std::vector<double>& values = result.triplets.values;
  model.energy = share_of(std::inner_product(values.begin(), values.end(), values.begin(), 0.0), matrix);
  for (const double value : values) model.singular_values.push_back(value / matrix.scale());
  model.residuals = result.residuals;
  model.dead_topics = std::ranges::count(values, 0.0);
  return model;
}

template <class T>
std::optional<Model> attempt_nmf(Device& device, const Dataset& data, const NmfRequest& request,
                                 bool may_decline, const Monitor& monitor) {
  const SparseMatrix& matrix = data.matrix;
  NmfOptions options = request.options;
  options.stop_when_limited = may_decline;
  const Problem<T> problem(
      device, matrix, request.compact_terms && !device.is_accelerator(), options.rank,
      [&](const Backend<T>& backend, const Shape& shape) { return nmf_workload(backend, shape, options); });
  const NmfResult<T> result = nmf(problem.backend(), problem.x(), options, monitor);
  if (may_decline && result.limited_by_precision) return std::nullopt;

  PerSide<DenseMatrix<T>> factors = problem.download_factors(result.factors);
  if (device.is_accelerator())
    spot_check_nmf(matrix, factors, problem.backend(), problem.x(), result.factors);
  scale_columns(factors.documents, std::vector<double>(options.rank, 1.0), 1 / matrix.scale());

  Model model = describe_run(device, data, options, result);
  model.kind = ModelKind::nmf;
  model.solver = "hals";
  model.term_topics = std::move(factors.terms);
  model.document_topics = std::move(factors.documents);
  model.error = std::sqrt(result.squared_error) / matrix.scale();
  model.energy = share_of(matrix.scaled_squared_norm() - result.squared_error, matrix);
  model.dead_topics = result.dead_topics;
  return model;
}

}  // namespace

Model fit_svd(Device& device, const Dataset& data, const SvdRequest& request, const Monitor& monitor) {
  const SvdOptions& options = request.options;
  check_problem(data.matrix, options.rank, options.tolerance, options.block_width);
  Model model = solve_in_precision(device, data.matrix, request.precision,
                                   options.tolerance >= kTightestFloat32Tolerance,
                                   [&]<class T>(T /*precision*/, bool may_decline) {
                                     return attempt_svd<T>(device, data, request, may_decline, monitor);
                                   });
  if (model.dead_topics > 0) {
    monitor.warn(
        fmt::format("the matrix has rank {} to working precision, so {} of the {} singular values are zero",
                    model.rank - model.dead_topics, model.dead_topics, model.rank));
  }
  return model;
}

Model fit_nmf(Device& device, const Dataset& data, const NmfRequest& request, const Monitor& monitor) {
  const NmfOptions& options = request.options;
  check_problem(data.matrix, options.rank, options.tolerance, options.block_width);
  data.matrix.require_non_negative();
  const bool try_float32 = options.tolerance >= 4 * std::numeric_limits<float>::epsilon();
  Model model = solve_in_precision(device, data.matrix, request.precision, try_float32,
                                   [&]<class T>(T /*precision*/, bool may_decline) {
                                     return attempt_nmf<T>(device, data, request, may_decline, monitor);
                                   });
  if (model.dead_topics > 0) {
    monitor.warn(fmt::format("{} of the {} topics are empty; a smaller k fits as well", model.dead_topics,
                             model.rank));
  }
  return model;
}

}  // namespace rankfold
