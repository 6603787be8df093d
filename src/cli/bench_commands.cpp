#include "cli/bench_commands.hpp"

#include <fmt/format.h>

#include <charconv>

#include "cli/job.hpp"

namespace rankfold::cli {
namespace {

constexpr std::array kPhases{"upload", "transpose", "sparse", "dense", "download"};

std::array<std::int64_t, 3> parse_shape(const std::string& given) {
  if (given == "nytimes") return {300'000, 102'660, 69'700'000};
  if (given == "pubmed") return {8'200'000, 141'043, 483'000'000};
  std::array<std::int64_t, 3> sizes{};
  const char* at = given.c_str();
  for (std::int64_t& size : sizes) {
    const auto [end, error] = std::from_chars(at, given.c_str() + given.size(), size);
    if (error != std::errc() || *end != (&size == &sizes.back() ? '\0' : ',')) {
      throw bad_usage(
          fmt::format("--shape must be nytimes, pubmed or DOCS,TERMS,NONZEROS, not \"{}\"", given));
    }
    at = end + 1;
  }
  return sizes;
}

Matrix generated(Job& job, const Arguments& arguments, rankfold_weighting default_weighting) {
  const auto [documents, terms, nonzeros] = parse_shape(arguments.shape);
  job.result() = {{"documents", documents}, {"terms", terms}, {"nonzeros", nonzeros}};
  const Matrix counts = job.timed(
      "read", [&, shape = rankfold_shape{0, documents, terms, nonzeros, arguments.planted_topics,
                                         arguments.seed}] { return job.context().generate(shape); });
  return job.timed("vectorize", [&] {
    return job.context().weigh(counts, arguments.weighting.value_or(default_weighting));
  });
}

void add_run(void* user, const rankfold_timing* timing) {
  const bool is_svd = timing->kind == RANKFOLD_SVD;
  Json run{{"device", timing->device},
           {"description", timing->description},
           {"bandwidth", timing->bandwidth},
           {"solver", is_svd ? "svd" : "nmf"},
           {"iterations", timing->iterations},
           {"converged", timing->converged != 0},
           {"energy", timing->energy},
           {"residual", is_svd ? Json(timing->residual) : Json()},
           {"host_peak_bytes", timing->host_peak_bytes},
           {"gpu_peak_bytes", timing->gpu_peak_bytes}};
  double other = timing->seconds;
  for (int phase = 0; phase < RANKFOLD_PHASES; ++phase) {
    const double seconds = run["seconds"][kPhases.at(phase)] = timing->phase_seconds[phase];
    other -= seconds;
    if (phase == RANKFOLD_PHASE_SPARSE || phase == RANKFOLD_PHASE_DENSE) {
      run["bandwidth_share"][kPhases.at(phase)] = timing->phase_bytes[phase] / seconds / timing->bandwidth;
    }
  }
  run["seconds"].update({{"other", other}, {"total", timing->seconds}});
  static_cast<Json*>(user)->push_back(std::move(run));
}

std::string run_output(const Json& run) {
  std::string text = fmt::format(
      "  {}, {} iteration{}: {}explains {:.3f}%\n", run["solver"] == "svd" ? "SVD" : "NMF",
      run["iterations"].dump(), run["iterations"] == 1 ? "" : "s",
      run["solver"] == "svd" ? fmt::format("largest residual {:.1e}, ", run["residual"].get<double>()) : "",
      100 * run["energy"].get<double>());
  for (const auto& [phase, seconds] : run["seconds"].items()) {
    text += fmt::format("    {:<10}{:9.4f} s", phase, seconds.get<double>());
    if (run["bandwidth_share"].contains(phase))
      text += fmt::format("  {:3.0f}% of the bandwidth", 100 * run["bandwidth_share"][phase].get<double>());
    text += "\n";
  }
  text += fmt::format("    {:<10}{:9.0f} MiB", "peak", run["host_peak_bytes"].get<double>() / 0x1p20);
  if (run["gpu_peak_bytes"] > 0)
    text += fmt::format(" and {:.0f} MiB on the GPU", run["gpu_peak_bytes"].get<double>() / 0x1p20);
  return text + "\n";
}

}  // namespace

Outcome generate(const Arguments& arguments) {
  Job job(arguments);
  job.save(rankfold_matrix_save);
  job.save<rankfold_matrix>(rankfold_matrix_save, generated(job, arguments, RANKFOLD_COUNT).get());
  return job.finish(kSuccess);
}

Outcome bench(const Arguments& arguments) {
  Job job(arguments);
  const Matrix matrix =
      arguments.shape.empty() ? job.training_matrix() : generated(job, arguments, RANKFOLD_TFIDF);
  Json& result = job.result();
  const std::int64_t k =
      arguments.k.value_or(std::min<std::int64_t>({20, result["documents"], result["terms"]}));
  result["k"] = k;
  check(rankfold_bench(job.context().get(), matrix.get(), k, add_run, &result["runs"]));
  const bool converged =
      std::ranges::all_of(result["runs"], [](const Json& run) { return run["converged"].get<bool>(); });
  if (!converged) print_message("warning: a fit did not converge");
  return job.finish(converged ? kSuccess : kNotAccurate);
}

std::string bench_output(const Json& result) {
  std::string text;
  for (const Json& run : result["runs"]) {
    if (run["solver"] == "svd") {
      text += fmt::format("\n{} ({}) reads its memory at {:.1f} GB/s. At k = {}:\n",
                          run["device"].get<std::string>(), printable(run["description"].get<std::string>()),
                          run["bandwidth"].get<double>() / 1e9, result["k"].dump());
    }
    text += run_output(run);
  }
  return text;
}

}  // namespace rankfold::cli
