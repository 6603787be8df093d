#include "runtime/attempts.hpp"
#include "runtime/problem.hpp"
#include "runtime/spot_check.hpp"
#include "solvers/online_nmf.hpp"

namespace rankfold {
namespace {

/// The reverse of memory_from. A model that was made without one has its documents' weights instead.
FactorSummary memory_of(const Model& model, Backend<double>& backend) {
  const Index rank = model.rank;
  FactorSummary memory{SmallMatrix(rank, rank), std::vector<double>(rank)};
  std::ranges::copy(model.memory, memory.gram.data());
  if (model.memory.empty() && model.documents > 0) {
    const SmallMatrix weights = to_small(model.document_topics);
    const Block<double> block = to_block(backend, weights);
    memory.gram = model.loss_kind == Loss::kl ? SmallMatrix::diagonal(weights.column_sums())
                                              : backend.gram(block, block);
  }
  for (Index j = 0; j < rank && model.loss_kind == Loss::kl; ++j)
    memory.sums[j] = std::exchange(memory.gram(j, j), 0);
  return memory;
}

}  // namespace

Model update_nmf(Device& device, const Model& earlier, const Dataset& batch, const NmfOptions& options) {
  if (earlier.kind != ModelKind::nmf || earlier.rank != options.rank || earlier.loss_kind != options.loss) {
    throw Error(ErrorKind::invalid_argument,
                "an update needs an NMF model with the same k and the same loss");
  }
  batch.matrix.require_non_negative("NMF");
  // In float64 and unscaled, as transform is, since the memory is in the units of the data.
  const HostMatrix matrix = batch.matrix.as_sparse();
  const double squared_norm = matrix.scaled_squared_norm() / matrix.scale() / matrix.scale();
  const std::unique_ptr<Backend<double>> backend = device.make_backend<double>();
  const ResidentOperator<double> x(
      *backend, with_transpose<double>(*backend, place_matrix(device, *backend, matrix, 1)), shape_of(matrix),
      squared_norm);
  const NmfObjective<double> objective(*backend, x, options.loss, options.penalties);
  OnlineTopics<double> topics{
      std::visit([&](const auto& terms) { return to_block(*backend, terms); }, earlier.term_topics),
      memory_of(earlier, *backend), earlier.memory.empty() ? earlier.documents : earlier.documents_seen};
  const Block<double> documents = absorb_batch(objective, topics, options.seed);
  const Factors<double> blocks{documents, topics.terms};

  PerSide<DenseMatrix<double>> factors{download(*backend, blocks.documents),
                                       download(*backend, blocks.terms)};
  if (device.is_accelerator())
    SpotCheck<double>{matrix, 1, factors}.update(Side::documents, options.rule(), *backend, x, blocks);
  const ObjectiveValue value = objective.evaluate(blocks);
  const double squared_error =
      2 * (options.loss == Loss::kl ? NmfObjective<double>(*backend, x, Loss::frobenius, {}).evaluate(blocks)
                                    : value)
              .loss;

  Model model = model_of(device, batch, options,
                         NmfResult<double>{.iterations = earlier.iterations + 1, .converged = true},
                         std::move(factors));
  model.kind = ModelKind::nmf;
  model.term_labels = earlier.term_labels;
  model.solver = "online";
  model.loss_kind = options.loss;
  model.document_penalty = options.penalties.documents;
  model.term_penalty = options.penalties.terms;
  model.error = std::sqrt(squared_error);
  model.loss = value.loss;
  model.objective = value.total();
  model.energy = squared_norm > 0 ? 1 - squared_error / squared_norm : 0;
  model.memory = memory_from(topics.memory, options.loss, 1);
  model.documents_seen = topics.documents_seen;
  return model;
}

}  // namespace rankfold
