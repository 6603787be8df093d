#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/dataset.hpp"
#include "base/nmf_settings.hpp"

namespace rankfold {

enum class ModelKind { svd, nmf };

/// All of a model that is small.
struct FitFacts {
  ModelKind kind = ModelKind::svd;
  /// Under a group, those of this process.
  Index documents = 0;
  Index terms = 0;
  Index rank = 0;
  std::string device;
  std::string solver;
  std::uint64_t seed = 0;
  double tolerance = 0;
  Index iterations = 0;
  bool converged = false;
  /// The share of ‖X‖² that the model explains.
  double energy = 0;
  /// Topics that are all zero (NMF) or whose singular value is (SVD). They come last.
  Index dead_topics = 0;
  /// Each topic's NPMI. It takes a pass over the matrix, so only a model that was saved with it has it.
  std::vector<double> coherence;

  // SVD.
  std::vector<double> singular_values;
  std::vector<double> residuals;
  /// The column means that were taken out of X, if any were.
  std::vector<double> mean;
  /// Every singular value. Empty unless they were asked for, and never saved.
  std::vector<double> spectrum;

  // NMF.
  Loss loss_kind = Loss::frobenius;
  Penalty document_penalty;
  Penalty term_penalty;
  /// ‖X - W H‖, the loss, and the loss with the penalties.
  double error = 0;
  double loss = 0;
  double objective = 0;
  /// Empty without restarts.
  std::vector<double> stability;
  /// The objective after each iteration of the fit that was kept.
  std::vector<double> history;
  /// For online updates: how firmly the documents seen so far hold the topics, k x k, and their number.
  std::vector<double> memory;
  Index documents_seen = 0;
};

/// A finished factorization X ≈ document_topics · term_topicsᵀ, on the host and in the units of X.
struct Model : FitFacts {
  /// V, or Hᵀ.
  AnyDenseMatrix term_topics;
  /// X · V, or W.
  AnyDenseMatrix document_topics;
  /// U. Empty unless it was asked for, and never saved.
  AnyDenseMatrix left_vectors;
  std::shared_ptr<const TermLabels> term_labels;
  std::shared_ptr<const StringList> document_ids;

  /// term_topics, document_topics and left_vectors again, if the fit ran on the GPU that held its matrix.
  std::array<RemoteResult, 3> on_gpu;

  /// What `transform` has put on devices.
  Cache uploads;
  /// What src/topics has worked out from the factors.
  Cache measures;

  [[nodiscard]] bool is_float32() const { return std::holds_alternative<DenseMatrix<float>>(term_topics); }
};

}  // namespace rankfold
