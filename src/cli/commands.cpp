#include "cli/commands.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <span>
#include <vector>

#include "cli/library.hpp"
#include "cli/terminal.hpp"

namespace rankfold::cli {
namespace {

using Clock = std::chrono::steady_clock;

const char* or_null(const std::string& text) { return text.empty() ? nullptr : text.c_str(); }

Owner<rankfold_context> make_context(const Arguments& arguments) {
  rankfold_context_options options = defaults(rankfold_context_options_init);
  options.device = or_null(arguments.device);
  options.threads = arguments.threads;
  options.on_progress = [](void* /*user*/, const char* /*phase*/, int64_t /*done*/, int64_t /*total*/) {
    return interrupted() ? 1 : 0;
  };
  if (!arguments.quiet) {
    options.on_progress = [](void* /*user*/, const char* phase, int64_t done, int64_t total) {
      show_progress(phase, done, total);
      return interrupted() ? 1 : 0;
    };
    options.on_warning = [](void* /*user*/, const char* message) {
      print_message(fmt::format("warning: {}", message));
    };
  }
  return make(rankfold_context_free, rankfold_context_create, &options);
}

/// The steps that the commands on a corpus share, and their times.
class Job {
 public:
  explicit Job(const Arguments& arguments) : arguments_(arguments), context_(make_context(arguments)) {}

  [[nodiscard]] rankfold_context* context() const { return context_.get(); }
  Json& result() { return result_; }

  template <class Step>
  auto timed(const char* name, const Step& step) {
    const Clock::time_point start = Clock::now();
    auto value = step();
    seconds_[name] = std::chrono::duration<double>(Clock::now() - start).count();
    return value;
  }

  Owner<rankfold_matrix> load_matrix() {
    const rankfold_read_options reading{sizeof reading, or_null(arguments_.format),
                                        or_null(arguments_.encoding), or_null(arguments_.text_field),
                                        or_null(arguments_.id_field)};
    const auto corpus = timed("read", [&] {
      return make(rankfold_corpus_free, rankfold_corpus_read, context(), arguments_.input.c_str(), &reading);
    });
    const rankfold_text_options text{sizeof text, arguments_.weighting, or_null(arguments_.stop_words)};
    auto matrix = timed("vectorize", [&] {
      return make(rankfold_matrix_free, rankfold_vectorize, context(), corpus.get(), &text);
    });
    rankfold_csr csr{.size = sizeof csr};
    check(rankfold_matrix_csr(matrix.get(), &csr));
    result_ = {{"documents", csr.rows}, {"terms", csr.cols}, {"nonzeros", csr.nonzeros}};
    return matrix;
  }

  /// With no handle it only checks the path, so that a typing mistake does not cost the work.
  template <class Handle>
  void save(rankfold_status (*write)(rankfold_context*, const Handle*, const char*),
            const Handle* handle = nullptr) {
    if (arguments_.output.empty()) return;
    const DeferredInterrupts deferred;
    check(write(context(), handle, arguments_.output.c_str()));
  }

  Outcome finish(int exit_status) {
    seconds_["total"] = std::chrono::duration<double>(Clock::now() - start_).count();
    result_["seconds"] = seconds_;
    return {std::move(result_), exit_status};
  }

 private:
  const Arguments& arguments_;
  Clock::time_point start_ = Clock::now();
  Owner<rankfold_context> context_;
  Json result_;
  Json seconds_;
};

template <class Options>
Options solver_options(void (*init)(Options*, size_t), const Arguments& arguments) {
  Options options = defaults(init);
  options.k = arguments.k;
  options.precision = arguments.precision;
  options.seed = arguments.seed;
  options.tolerance = arguments.tolerance.value_or(options.tolerance);
  options.max_iterations = arguments.max_iterations.value_or(options.max_iterations);
  return options;
}

rankfold_svd_options svd_options(const Arguments& arguments) {
  rankfold_svd_options options = solver_options(rankfold_svd_options_init, arguments);
  options.solver = arguments.solver;
  options.block_width = arguments.block_width.value_or(options.block_width);
  options.oversamples = arguments.oversamples.value_or(options.oversamples);
  options.power_iterations = arguments.power_iterations.value_or(options.power_iterations);
  return options;
}

void add_top_terms(Job& job, const rankfold_model* model, const rankfold_model_info& info, rankfold_pole pole,
                   std::int64_t count) {
  count = std::min(count, info.terms);
  std::vector<std::int64_t> columns(info.k * count);
  std::vector<double> weights(columns.size());
  check(rankfold_model_top_terms(job.context(), model, pole, count, columns.data(), weights.data()));
  const std::string prefix = pole == RANKFOLD_NEGATIVE ? "opposite_" : "";
  for (std::int64_t topic = 0; topic < info.k; ++topic) {
    Json terms = Json::array();
    Json strengths = Json::array();
    for (std::int64_t at = topic * count; at < (topic + 1) * count && columns[at] >= 0; ++at) {
      terms.push_back(rankfold_model_term(model, columns[at]));
      strengths.push_back(weights[at]);
    }
    job.result()["topics"][topic][prefix + "terms"] = std::move(terms);
    job.result()["topics"][topic][prefix + "weights"] = std::move(strengths);
  }
}

void describe_model(Job& job, const rankfold_model* model, const rankfold_model_info& info,
                    std::int64_t top) {
  job.result().update({{"device", info.device},
                       {"solver", info.solver},
                       {"precision", info.precision == RANKFOLD_FLOAT32 ? "f32" : "f64"},
                       {"converged", info.converged != 0},
                       {"iterations", info.iterations},
                       {"energy", info.energy}});
  if (info.kind == RANKFOLD_SVD) {
    job.result().update(
        {{"singular_values", std::vector(info.singular_values, info.singular_values + info.k)},
         {"residuals", std::vector(info.residuals, info.residuals + info.k)}});
  } else {
    job.result().update(
        {{"error", info.error}, {"loss", info.error * info.error / 2}, {"dead_topics", info.dead_topics}});
  }
  add_top_terms(job, model, info, RANKFOLD_POSITIVE, top);
  if (info.kind == RANKFOLD_SVD) add_top_terms(job, model, info, RANKFOLD_NEGATIVE, top);
}

/// Says how an unconverged model falls short, and returns the exit status.
int report_shortfall(const Arguments& arguments, const rankfold_model_info& info) {
  std::string message =
      fmt::format("NMF was still improving after {} iterations; raise --max-iter or --tol", info.iterations);
  const bool randomized = arguments.solver == RANKFOLD_SVD_RANDOMIZED;
  if (info.kind == RANKFOLD_SVD) {
    const char* advice = "raise --tol";
    if (arguments.precision == RANKFOLD_FLOAT32) advice = "raise --tol or use --precision auto";
    if (arguments.max_iterations) advice = "raise --max-iter or --tol";
    if (randomized) advice = "raise --power-iterations or use --solver lanczos";
    message = fmt::format("the SVD did not converge, and its largest residual is {:.1e}; {}",
                          *std::max_element(info.residuals, info.residuals + info.k), advice);
  }
  // The randomized solver runs the passes asked for, and promises no tolerance unless it is given one.
  const bool promised = !randomized || arguments.tolerance;
  if (promised || !arguments.quiet) print_message(fmt::format("warning: {}", message));
  return promised ? kNotAccurate : kSuccess;
}

template <class Options, class Fit>
Outcome factorize(const Arguments& arguments, const Options& options, Fit fit) {
  Job job(arguments);
  job.save(rankfold_model_save);
  const auto matrix = job.load_matrix();
  const auto model = job.timed(
      "factorize", [&] { return make(rankfold_model_free, fit, job.context(), matrix.get(), &options); });
  job.save<rankfold_model>(rankfold_model_save, model.get());
  rankfold_model_info info{.size = sizeof info};
  check(rankfold_model_get_info(model.get(), &info));
  describe_model(job, model.get(), info, arguments.top);
  return job.finish(info.converged != 0 ? kSuccess : report_shortfall(arguments, info));
}

Outcome vectorize(const Arguments& arguments) {
  Job job(arguments);
  job.save(rankfold_matrix_save);
  job.save<rankfold_matrix>(rankfold_matrix_save, job.load_matrix().get());
  return job.finish(kSuccess);
}

Outcome verify(const Arguments& arguments) {
  Job job(arguments);
  const auto matrix = job.load_matrix();
  const rankfold_svd_options options = svd_options(arguments);
  const auto add_check = [](void* user, const rankfold_check* found) {
    constexpr std::array kVerdicts{"pass", "fail", "not applicable"};
    const bool measured = found->verdict != RANKFOLD_NOT_APPLICABLE;
    Json& result = *static_cast<Json*>(user);
    result["device"] = found->device;
    result["agrees"] = result.value("agrees", true) && found->verdict != RANKFOLD_FAIL;
    result["checks"].push_back({{"name", found->name},
                                {"description", found->description},
                                {"value", measured ? Json(found->value) : Json()},
                                {"limit", measured ? Json(found->limit) : Json()},
                                {"verdict", kVerdicts.at(found->verdict)}});
  };
  check(job.timed("factorize", [&] {
    return rankfold_verify(job.context(), matrix.get(), &options, add_check, &job.result());
  }));
  return job.finish(job.result()["agrees"] ? kSuccess : kNotAccurate);
}

Outcome doctor() {
  Json result{{"version", rankfold_version()}};
  const auto add_device = [](void* user, const char* name, int available, const char* detail) {
    static_cast<Json*>(user)->push_back({{"name", name}, {"available", available != 0}, {"detail", detail}});
  };
  check(rankfold_list_devices(add_device, &result["devices"]));
  return {std::move(result), kSuccess};
}

}  // namespace

Outcome run_command(const Arguments& arguments) {
  switch (arguments.command) {
    case Command::svd:
      return factorize(arguments, svd_options(arguments), rankfold_svd);
    case Command::nmf:
      return factorize(arguments, solver_options(rankfold_nmf_options_init, arguments), rankfold_nmf);
    case Command::vectorize:
      return vectorize(arguments);
    case Command::verify:
      return verify(arguments);
    case Command::doctor:
      break;
  }
  return doctor();
}

}  // namespace rankfold::cli
