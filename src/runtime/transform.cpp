#include <cmath>

#include "operators/blocks.hpp"
#include "operators/resident_operator.hpp"
#include "runtime/fit.hpp"
#include "runtime/problem.hpp"
#include "runtime/spot_check.hpp"

namespace rankfold {

namespace {

/// What a model keeps on a device, so that a short document costs nothing in proportion to the vocabulary.
struct ResidentTopics {
  Block<double> terms;
  FactorSummary summary;
  /// -meanᵀ · V, if the model is centred.
  SmallMatrix shift;
};

ResidentTopics upload_topics(const NmfObjective<double>& objective, const Model& model) {
  Backend<double>& backend = objective.backend();
  ResidentTopics topics{
      std::visit([&](const auto& terms) { return to_block(backend, terms); }, model.term_topics)};
  if (model.kind == ModelKind::nmf) topics.summary = objective.summarize(Side::terms, topics.terms);
  if (!model.mean.empty()) {
    const Block<double> mean = backend.allocate(model.terms, 1);
    backend.upload(model.mean.data(), mean);
    topics.shift = backend.gram(mean, topics.terms) *= -1;
  }
  // Waits for a GPU to finish, since another context's stream may read the block next.
  download(backend, topics.terms.row_range({0, 1}));
  return topics;
}

}  // namespace

DenseMatrix<double> transform(Device& device, const Model& model, const HostMatrix& given,
                              RemoteResult* on_gpu) {
  const bool is_nmf = model.kind == ModelKind::nmf;
  if (is_nmf) given.require_non_negative("NMF");
  // BLAS rounds a row differently in different places of a batch, and the sparse kernels do not.
  const HostMatrix matrix = given.as_sparse();
  const std::unique_ptr<Backend<double>> backend = device.make_backend<double>();
  const ResidentOperator<double> x(*backend, {place_matrix(device, *backend, matrix, 1), nullptr},
                                   shape_of(matrix), 0);
  const NmfObjective<double> objective(*backend, x, model.loss_kind, {model.document_penalty, {}});
  const auto topics = model.uploads.get(device.name(), [&] { return upload_topics(objective, model); });
  const Factors<double> blocks{backend->allocate(matrix.rows(), model.rank), topics->terms};
  if (is_nmf) {
    objective.solve_documents(blocks.terms, topics->summary, blocks.documents);
  } else {
    x.apply(Side::documents, blocks.terms, blocks.documents);
  }
  if (!model.mean.empty())
    backend->combine(filled_with(*backend, 1, backend->allocate(matrix.rows(), 1)), topics->shift,
                     blocks.documents, Write::add);

  PerSide<DenseMatrix<double>> factors{download(*backend, blocks.documents), {}};
  if (device.is_accelerator()) {
    factors.terms = download(*backend, blocks.terms);
    const SpotCheck<double> check{matrix, 1, factors};
    const UpdateRule rule = model.loss_kind == Loss::kl ? UpdateRule::multiplicative_kl : UpdateRule::hals;
    is_nmf ? check.update(Side::documents, rule, *backend, x, blocks) : check.projections(model.mean);
  }
  if (on_gpu != nullptr && device.holds(matrix.remote())) {
    *on_gpu = leave_on_gpu(*backend, matrix, blocks.documents, std::vector<double>(model.rank, 1), 1);
  }
  return std::move(factors.documents);
}

}  // namespace rankfold
