// What a whole SVD and a whole NMF share: the checks, and the choice of precision.
#pragma once

#include <fmt/core.h>

#include <cmath>
#include <optional>

#include "runtime/fit.hpp"

namespace rankfold {

inline void check_problem(const HostMatrix& matrix, Index rank, double tolerance) {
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
  if (!std::isfinite(std::sqrt(matrix.scaled_squared_norm()) / matrix.scale())) {
    throw Error(ErrorKind::invalid_input,
                "the norm of the matrix is beyond the range of float64; scale it down");
  }
}

/// Calls attempt(T(), may_decline), which returns a model or, if it may, nothing because T is too coarse.
template <class Attempt>
Model solve_in_precision(const Device& device, const HostMatrix& matrix, Precision precision,
                         bool try_float32, const Attempt& attempt) {
  // Factors in the units of the matrix must stay well inside the range.
  const double norm = std::sqrt(matrix.scaled_squared_norm()) / matrix.scale();
  const bool fits_float32 = norm == 0 || (norm < 0x1p120 && matrix.largest_magnitude() > 0x1p-110);
  if (precision == Precision::float32) {
    if (fits_float32) return attempt(float(), false).value();
    throw Error(
        ErrorKind::invalid_argument,
        fmt::format("values of about {:.1e} give factors outside the range of float32; use --precision f64",
                    matrix.largest_magnitude()));
  }
  if (precision == Precision::automatic && try_float32 && fits_float32 && device.name() != "reference") {
    if (std::optional<Model> model = attempt(float(), true)) return std::move(*model);
  }
  return attempt(double(), false).value();
}

template <class T, class Options, class Result>
Model model_of(const Device& device, const Dataset& data, const Options& options, const Result& result,
               PerSide<DenseMatrix<T>> factors) {
  Model model;
  model.term_labels = data.terms;
  model.document_ids = data.document_ids;
  model.documents = data.matrix.own_rows().size();
  model.terms = data.matrix.cols();
  model.rank = factors.terms.cols();
  model.term_topics = std::move(factors.terms);
  model.document_topics = std::move(factors.documents);
  model.device = device.name();
  model.seed = options.seed;
  model.tolerance = options.tolerance;
  model.iterations = result.iterations;
  model.converged = result.converged;
  return model;
}

/// FitFacts::memory for a documents' factor that is `scale` times the one summarized: the Gram matrix, or for
/// KL the sums on the diagonal.
inline std::vector<double> memory_from(const FactorSummary& summary, Loss loss, double scale) {
  SmallMatrix memory = loss == Loss::kl ? SmallMatrix::diagonal(summary.sums) : summary.gram;
  memory *= loss == Loss::kl ? scale : scale * scale;
  return {memory.values().begin(), memory.values().end()};
}

}  // namespace rankfold
