// Google Benchmark: one short document through a loaded model, by the C interface. RANKFOLD_BENCH_MODEL names
// a model that was fitted on text.
#include <benchmark/benchmark.h>

#include <array>
#include <cstdlib>
#include <rankfold/rankfold.hpp>

namespace {

void transform_one_document(benchmark::State& state) {
  const char* path = std::getenv("RANKFOLD_BENCH_MODEL");
  if (path == nullptr) return state.SkipWithError("RANKFOLD_BENCH_MODEL is not set");
  const rankfold::Context context;
  const rankfold::Model model = context.load(path);
  const std::array text{
      "The shuttle launch was delayed, so NASA will put the satellite into orbit around the earth next "
      "year."};
  const auto transform = [&] {
    benchmark::DoNotOptimize(context.transform(model, context.corpus(text)).values()[0]);
  };
  transform();
  for ([[maybe_unused]] const auto& round : state) transform();
}

BENCHMARK(transform_one_document)->UseRealTime()->Unit(benchmark::kMicrosecond);

}  // namespace
