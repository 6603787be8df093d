// Generated corpora, and the time per phase.
#include "bench/generate.hpp"
#include "bench/measure.hpp"
#include "capi/boundary.hpp"
#include "runtime/fit.hpp"

using namespace rankfold;
using namespace rankfold::capi;

namespace {

rankfold_timing timing_of(const Measurement& run, const std::string& description, double bandwidth) {
  const Model& model = run.model;
  rankfold_timing timing{.size = sizeof timing,
                         .device = model.device.c_str(),
                         .description = description.c_str(),
                         .kind = static_cast<rankfold_model_kind>(model.kind),
                         .seconds = run.seconds,
                         .bandwidth = bandwidth,
                         .host_peak_bytes = run.host_peak_bytes,
                         .gpu_peak_bytes = run.costs.peak_bytes,
                         .iterations = model.iterations,
                         .converged = model.converged ? 1 : 0,
                         .energy = model.energy,
                         .residual = model.residuals.empty() ? 0 : std::ranges::max(model.residuals)};
  static_assert(kPhaseNames.size() == RANKFOLD_PHASES);
  for (int phase = 0; phase < RANKFOLD_PHASES; ++phase) {
    timing.phase_seconds[phase] = run.costs.phases.at(phase).seconds;
    timing.phase_bytes[phase] = run.costs.phases.at(phase).bytes;
  }
  return timing;
}

}  // namespace

rankfold_status rankfold_generate(rankfold_context* context, const rankfold_shape* shape,
                                  rankfold_matrix** counts) {
  return create(context, counts, "counts", [&](const Monitor& monitor) {
    const rankfold_shape given = read_struct(require(shape, "shape"), {});
    return Dataset{generate_counts(
        {given.documents, given.terms, given.nonzeros, at_least(given.topics, 0, "--topics"), given.seed},
        monitor)};
  });
}

rankfold_status rankfold_bench(rankfold_context* context, const rankfold_matrix* matrix, int64_t k,
                               void (*visit)(void*, const rankfold_timing*), void* user) {
  return guard(context, [&](const Monitor& monitor) {
    require(visit, "visit");
    const Dataset& data = *require(matrix, "matrix");
    for (Device* device : context->devices.candidates(monitor)) {
      const double bandwidth = measure_bandwidth(*device);
      const std::string description = device->description();
      const auto report = [&](const std::function<Model(Device&)>& fit) {
        const Measurement run = measure_fit(*device, fit);
        const rankfold_timing timing = timing_of(run, description, bandwidth);
        visit(user, &timing);
      };
      report([&](Device& timed) { return fit_svd(timed, data, {{.rank = at_least(k, 1, "k")}}, monitor); });
      if (!data.matrix.has_negative())
        report([&](Device& timed) { return fit_nmf(timed, data, {{.rank = k}}, monitor); });
    }
  });
}
