// Factorizations, their models, and verification.
#include "capi/boundary.hpp"
#include "io/save.hpp"
#include "runtime/fit.hpp"
#include "runtime/verify.hpp"
#include "topics/top_terms.hpp"

namespace rankfold::capi {
namespace {

constexpr SvdOptions kSvd;
constexpr rankfold_svd_options kSvdDefaults{.size = sizeof kSvdDefaults,
                                            .tolerance = kSvd.tolerance,
                                            .oversamples = kSvd.oversamples,
                                            .power_iterations = kSvd.power_iterations};
constexpr NmfOptions kNmf;
constexpr rankfold_nmf_options kNmfDefaults{
    .size = sizeof kNmfDefaults, .tolerance = kNmf.tolerance, .max_iterations = kNmf.max_iterations};

Precision precision_of(const rankfold_precision& field) {
  return static_cast<Precision>(enumerator(field, RANKFOLD_FLOAT64, "precision"));
}

SvdRequest svd_request(const rankfold_svd_options* options) {
  const rankfold_svd_options given = read_struct(require(options, "options"), kSvdDefaults);
  const bool randomized =
      enumerator(given.solver, RANKFOLD_SVD_RANDOMIZED, "solver") == RANKFOLD_SVD_RANDOMIZED;
  return {{.rank = given.k,
           .solver = randomized ? SvdSolver::randomized : SvdSolver::lanczos,
           .tolerance = given.tolerance,
           .seed = given.seed,
           .max_iterations = at_least(given.max_iterations, 0, "--max-iter"),
           .block_width = at_least(given.block_width, 0, "--block-width"),
           .oversamples = std::min(at_least(given.oversamples, 0, "--oversamples"), kMaxDimension),
           .power_iterations = at_least(given.power_iterations, 0, "--power-iterations")},
          precision_of(given.precision),
          given.keep_left_vectors != 0};
}

NmfRequest nmf_request(const rankfold_nmf_options* options) {
  const rankfold_nmf_options given = read_struct(require(options, "options"), kNmfDefaults);
  return {{.rank = given.k,
           .tolerance = given.tolerance,
           .max_iterations = at_least(given.max_iterations, 1, "--max-iter"),
           .seed = given.seed},
          precision_of(given.precision)};
}

template <class Options, class Request>
rankfold_status factorize(rankfold_context* context, const rankfold_matrix* matrix, const Options* options,
                          Request (*read_request)(const Options*),
                          Model (*fit)(Device&, const Dataset&, const Request&, const Monitor&),
                          rankfold_model** model) {
  return guard(context, [&](const Monitor& monitor) {
    rankfold_model*& result = output(model, "model");
    const Request request = read_request(options);
    const Dataset& data = *require(matrix, "matrix");
    result = new rankfold_model{
        context->devices.solve(data.matrix.nonzeros(), request.options.rank, monitor,
                               [&](Device& device) { return fit(device, data, request, monitor); })};
  });
}

const void* data_of(const AnyDenseMatrix& matrix) {
  return std::visit([](const auto& typed) -> const void* { return typed.data(); }, matrix);
}

}  // namespace

}  // namespace rankfold::capi

using namespace rankfold;
using namespace rankfold::capi;

void rankfold_svd_options_init(rankfold_svd_options* options, size_t size) {
  write_struct(kSvdDefaults, options, size);
}

rankfold_status rankfold_svd(rankfold_context* context, const rankfold_matrix* matrix,
                             const rankfold_svd_options* options, rankfold_model** model) {
  return factorize(context, matrix, options, svd_request, fit_svd, model);
}

void rankfold_nmf_options_init(rankfold_nmf_options* options, size_t size) {
  write_struct(kNmfDefaults, options, size);
}

rankfold_status rankfold_nmf(rankfold_context* context, const rankfold_matrix* matrix,
                             const rankfold_nmf_options* options, rankfold_model** model) {
  return factorize(context, matrix, options, nmf_request, fit_nmf, model);
}

rankfold_status rankfold_model_get_info(const rankfold_model* model, rankfold_model_info* info) {
  return guard([&] {
    const bool is_svd = require(model, "model")->kind == ModelKind::svd;
    fill_struct<rankfold_model_info>({.kind = is_svd ? RANKFOLD_SVD : RANKFOLD_NMF,
                                      .precision = model->is_float32() ? RANKFOLD_FLOAT32 : RANKFOLD_FLOAT64,
                                      .documents = model->documents,
                                      .terms = model->terms,
                                      .k = model->rank,
                                      .term_topics = data_of(model->term_topics),
                                      .document_topics = data_of(model->document_topics),
                                      .left_vectors = data_of(model->left_vectors),
                                      .singular_values = is_svd ? model->singular_values.data() : nullptr,
                                      .residuals = is_svd ? model->residuals.data() : nullptr,
                                      .error = model->error,
                                      .energy = model->energy,
                                      .dead_topics = model->dead_topics,
                                      .device = model->device.c_str(),
                                      .solver = model->solver.c_str(),
                                      .iterations = model->iterations,
                                      .converged = model->converged ? 1 : 0},
                                     info, "info");
  });
}

rankfold_status rankfold_model_top_terms(rankfold_context* context, const rankfold_model* model,
                                         rankfold_pole pole, int64_t count, int64_t* columns,
                                         double* weights) {
  return guard(context, [&](const Monitor& /*monitor*/) {
    require(columns, "columns");
    require(weights, "weights");
    const auto side = static_cast<Pole>(enumerator(pole, RANKFOLD_NEGATIVE, "pole"));
    for (std::vector<WeightedTerm>& topic :
         top_terms(*require(model, "model"), side, at_least(count, 1, "--top"))) {
      topic.resize(count, {-1, 0});
      for (const WeightedTerm& entry : topic) {
        *columns++ = entry.term;
        *weights++ = entry.weight;
      }
    }
  });
}

const char* rankfold_model_term(const rankfold_model* model, int64_t column) {
  return model != nullptr ? term_of(model->labels.get(), column) : nullptr;
}

rankfold_status rankfold_model_save(rankfold_context* context, const rankfold_model* model,
                                    const char* path) {
  return guard(context, [&](const Monitor& monitor) {
    require(path, "path");
    model != nullptr ? save_model(*model, path, monitor) : check_model_path(path);
  });
}

void rankfold_model_free(rankfold_model* model) { delete model; }

rankfold_status rankfold_verify(rankfold_context* context, const rankfold_matrix* matrix,
                                const rankfold_svd_options* options,
                                void (*visit)(void*, const rankfold_check*), void* user) {
  return guard(context, [&](const Monitor& monitor) {
    require(visit, "visit");
    const SvdRequest request = svd_request(options);
    if (request.options.solver != SvdSolver::lanczos) {
      throw Error(ErrorKind::invalid_argument,
                  "verification uses the Lanczos solver, not the randomized one");
    }
    const Verification result =
        verify(context->devices.fastest(), *require(matrix, "matrix"), request, monitor);
    for (const Check& check : result.checks) {
      const rankfold_check view{sizeof view,
                                result.device.c_str(),
                                check.name.c_str(),
                                check.description.c_str(),
                                check.value,
                                check.limit,
                                static_cast<rankfold_verdict>(check.verdict)};
      visit(user, &view);
    }
  });
}
