#include <cmath>

#include "operators/blocks.hpp"
#include "operators/resident_operator.hpp"
#include "runtime/fit.hpp"
#include "runtime/spot_check.hpp"

namespace rankfold {

DenseMatrix<double> transform(Device& device, const Model& model, const HostMatrix& given) {
  const bool is_nmf = model.kind == ModelKind::nmf;
  if (is_nmf) given.require_non_negative("NMF");
  // BLAS rounds a row differently in different places of a batch, and the sparse kernels do not.
  const HostMatrix matrix = given.as_sparse();
  const std::unique_ptr<Backend<double>> backend = device.make_backend<double>();
  const ResidentOperator<double> x(*backend, matrix.view(), 1, 0);
  const Factors<double> blocks{
      backend->allocate(matrix.rows(), model.rank),
      std::visit([&](const auto& terms) { return to_block(*backend, terms); }, model.term_topics)};
  if (is_nmf) {
    NmfObjective<double>(*backend, x, model.loss_kind, {model.document_penalty, {}})
        .solve_documents(blocks.terms, blocks.documents);
  } else {
    x.apply(Side::documents, blocks.terms, blocks.documents);
  }
  if (!model.mean.empty()) {
    const Block<double> mean = backend->allocate(model.terms, 1);
    backend->upload(model.mean.data(), mean);
    SmallMatrix shift = backend->gram(mean, blocks.terms);
    backend->combine(constant_block(*backend, matrix.rows(), 1, 1.0), shift *= -1, blocks.documents,
                     Write::add);
  }

  PerSide<DenseMatrix<double>> factors{download(*backend, blocks.documents), {}};
  if (device.is_accelerator()) {
    factors.terms = download(*backend, blocks.terms);
    const SpotCheck<double> check{matrix, 1, factors};
    const UpdateRule rule = model.loss_kind == Loss::kl ? UpdateRule::multiplicative_kl : UpdateRule::hals;
    is_nmf ? check.update(Side::documents, rule, *backend, x, blocks) : check.projections(model.mean);
  }
  return std::move(factors.documents);
}

}  // namespace rankfold
