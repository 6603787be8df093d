#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/dataset.hpp"
#include "base/dense_matrix.hpp"

namespace rankfold {

enum class ModelKind { svd, nmf };

/// A finished factorization X ≈ document_topics · term_topicsᵀ, on the host and in the units of X.
struct Model {
  ModelKind kind = ModelKind::svd;
  /// V, or Hᵀ. Its columns have unit length, unless the topic is dead.
  AnyDenseMatrix term_topics;
  /// X · V, or W.
  AnyDenseMatrix document_topics;
  /// U. Empty unless it was asked for.
  AnyDenseMatrix left_vectors;
  std::shared_ptr<const TextLabels> labels;

  Index documents = 0;
  Index terms = 0;
  Index rank = 0;
  std::string device;
  std::string solver;
  std::uint64_t seed = 0;
  double tolerance = 0;
  Index iterations = 0;
  bool converged = false;

  /// ‖X - document_topics · term_topicsᵀ‖, for NMF.
  double error = 0;
  /// The share of ‖X‖² that the model explains.
  double energy = 0;
  std::vector<double> singular_values;
  std::vector<double> residuals;
  /// Topics that are all zero (NMF) or whose singular value is (SVD). They come last.
  Index dead_topics = 0;

  [[nodiscard]] bool is_float32() const { return std::holds_alternative<DenseMatrix<float>>(term_topics); }
};

}  // namespace rankfold
