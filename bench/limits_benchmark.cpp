// Google Benchmark: what this machine can do at best, to set the CPU kernels' profiles beside. It is built
// for this processor alone, and uses every OpenMP thread.
#include <benchmark/benchmark.h>

#include <random>

#include "base/buffer.hpp"
#include "base/parallel.hpp"

namespace rankfold {
namespace {

#if defined(__AVX512F__)
constexpr int kLanes = 16;
#elif defined(__AVX__)
constexpr int kLanes = 8;
#else
constexpr int kLanes = 4;
#endif

using Vector = float __attribute__((vector_size(4 * kLanes)));

void set_rate(benchmark::State& state, const char* name, Index per_thread) {
  state.counters[name] = {static_cast<double>(per_thread * thread_count()),
                          benchmark::Counter::kIsIterationInvariantRate};
}

void multiply_add(benchmark::State& state) {
  constexpr Index kSteps = Index{1} << 22;
  constexpr int kChains = 12;
  for ([[maybe_unused]] const auto& round : state) {
    parallel_for(thread_count(), [](Index task) {
      Vector sums[kChains];  // NOLINT(modernize-avoid-c-arrays): std::array drops the vector's attributes.
      for (int i = 0; i < kChains; ++i) sums[i] = Vector{1, 2} + static_cast<float>(task + i);
      const Vector half = sums[0] / (2 * sums[0] + 1);
      for (Index step = 0; step < kSteps; ++step) {
#pragma GCC unroll 12
        for (Vector& sum : sums) sum = sum * half + half;
      }
      Vector total{};
      for (const Vector& sum : sums) total += sum;
      float first = 0;
      for (int lane = 0; lane < kLanes; ++lane) first += total[lane];
      benchmark::DoNotOptimize(first);
    });
  }
  set_rate(state, "flop", kSteps * kChains * 2 * kLanes);
}

/// Adds up random rows of kLines cache lines from a table of so many KiB, as a sparse product does.
template <int kLines>
void gather(benchmark::State& state) {
  const Index rows = state.range(0) * 16 / kLines;
  Buffer<float> storage(rows * kLines * 16);
  std::ranges::fill(storage, 1);
  const auto* table = reinterpret_cast<const Vector*>(storage.data());
  std::vector<ColumnIndex> places(Index{1} << 21);
  std::mt19937 random(1);
  for (ColumnIndex& place : places) place = static_cast<ColumnIndex>(random() % rows);
  for ([[maybe_unused]] const auto& round : state) {
    parallel_for(thread_count(), [&](Index task) {
      const Range share = even_share(std::ssize(places), task, thread_count());
      constexpr Index kVectors = kLines * 16 / kLanes;
      constexpr Index kAhead = 32;
      Vector total{};
      for (Index at = share.begin; at < share.end; ++at) {
        const Vector* soon = table + places[std::min(at + kAhead, share.end - 1)] * kVectors;
        for (Index line = 0; line < kLines; ++line) __builtin_prefetch(soon + line * 16 / kLanes);
        Vector row = table[places[at] * kVectors];
        for (Index v = 1; v < kVectors; ++v) row += table[places[at] * kVectors + v];
        total += row;
      }
      benchmark::DoNotOptimize(total);
    });
  }
  set_rate(state, "rows", std::ssize(places) / thread_count());
}

void by_size(benchmark::internal::Benchmark* entry) {
  entry->ArgName("KiB")->RangeMultiplier(4)->Range(512, 65536)->UseRealTime();
}

BENCHMARK(multiply_add)->UseRealTime();
BENCHMARK_TEMPLATE(gather, 1)->Apply(by_size);
BENCHMARK_TEMPLATE(gather, 2)->Apply(by_size);
BENCHMARK_TEMPLATE(gather, 4)->Apply(by_size);

}  // namespace
}  // namespace rankfold
