// Google Benchmark: the main kernels and the solvers on one device, named by RANKFOLD_BENCH_DEVICE (default
// "cpu"). RANKFOLD_BENCH_DOCUMENTS sets the size of the matrix.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <random>

#include "operators/resident_operator.hpp"
#include "runtime/devices.hpp"
#include "runtime/fit.hpp"

namespace rankfold {
namespace {

std::string setting(const char* variable, const char* fallback) {
  const char* value = std::getenv(variable);
  return value != nullptr ? value : fallback;
}

/// Terms follow Zipf's law. Half of a document's come from its topic, which orders the vocabulary its own
/// way.
HostMatrix topical_matrix(Index documents) {
  constexpr Index kTerms = 100000;
  constexpr Index kTopics = 200;
  std::mt19937_64 random(1);
  const auto zipf = [&](Index size) {
    return static_cast<Index>(std::pow(size + 1, std::uniform_real_distribution<>()(random))) - 1;
  };
  constexpr Index kTokens = 100;
  Csr<float> matrix(documents, kTerms, documents * kTokens);
  for (Index row = 0; row <= documents; ++row) matrix.offsets[row] = row * kTokens;
  for (Index row = 0; row < documents; ++row) {
    const Index topic = 1 + zipf(kTopics);
    for (Index at = row * kTokens; at < (row + 1) * kTokens; ++at) {
      const Index place = zipf(kTerms);
      matrix.columns[at] = static_cast<ColumnIndex>(at % 2 == 0 ? place : (place + 397 * topic) % kTerms);
      matrix.values[at] = std::log(static_cast<float>(place + 2));
    }
  }
  return HostMatrix(std::move(matrix));
}

const Dataset& data() {
  static const Dataset kData{topical_matrix(std::stol(setting("RANKFOLD_BENCH_DOCUMENTS", "20000")))};
  return kData;
}

Device& device() {
  // Never destroyed: by then the CUDA runtime may have shut down.
  static Device* const kDevice = open_device(setting("RANKFOLD_BENCH_DEVICE", "cpu")).release();
  return *kDevice;
}

/// The matrix on the device, with two blocks on each side.
struct Operands {
  explicit Operands(Index width) {
    for (const Side side : {Side::documents, Side::terms}) {
      for (Block<float>* block : {&first[side], &second[side]}) {
        *block = backend->allocate(x.shape().size(side), width);
        backend->fill_gaussian({}, *block);
      }
    }
  }

  /// A GPU returns before its work is done.
  void wait() const {
    float value = 0;
    backend->download(first.terms.row_range({0, 1}).leading_columns(1), &value);
  }

  std::unique_ptr<Backend<float>> backend = device().make_backend<float>();
  ResidentOperator<float> x{*backend, data().matrix.view(), 1, 0};
  PerSide<Block<float>> first;
  PerSide<Block<float>> second;
};

template <class Operation>
void time_kernel(benchmark::State& state, const Operation& operation) {
  const Operands operands(state.range(0));
  operation(operands);
  operands.wait();
  for ([[maybe_unused]] const auto& round : state) {
    operation(operands);
    operands.wait();
  }
}

void multiply(benchmark::State& state, Side to) {
  time_kernel(state, [&](const Operands& o) { o.x.apply(to, o.first[opposite(to)], o.second[to]); });
}

void multiply_normal(benchmark::State& state) {
  time_kernel(state, [](const Operands& o) {
    o.x.apply_normal(Side::documents, o.first.documents, o.second.documents);
  });
}

void gram(benchmark::State& state) {
  time_kernel(state, [](const Operands& o) { o.backend->gram(o.first.terms, o.second.terms); });
}

void combine(benchmark::State& state) {
  const SmallMatrix weights = SmallMatrix::identity(state.range(0));
  time_kernel(state, [&](const Operands& o) {
    o.backend->combine(o.first.terms, weights, o.second.terms, Write::replace);
  });
}

void svd(benchmark::State& state) {
  const SvdRequest request{{.rank = state.range(0), .block_width = state.range(1)}};
  fit_svd(device(), data(), request, {});
  for ([[maybe_unused]] const auto& round : state) {
    state.counters["passes"] = static_cast<double>(fit_svd(device(), data(), request, {}).iterations);
  }
}

void nmf(benchmark::State& state, NmfSolver solver, Loss loss) {
  const NmfRequest request{
      {.rank = state.range(0), .tolerance = 1e-6, .max_iterations = 20, .solver = solver, .loss = loss}};
  fit_nmf(device(), data(), request, {});
  for ([[maybe_unused]] const auto& round : state) {
    state.counters["steps"] = static_cast<double>(fit_nmf(device(), data(), request, {}).iterations);
  }
}

void in_milliseconds(benchmark::internal::Benchmark* entry) {
  entry->UseRealTime()->Unit(benchmark::kMillisecond);
}

void by_width(benchmark::internal::Benchmark* entry) {
  entry->ArgName("width")->Arg(16)->Arg(64)->Apply(in_milliseconds);
}

void by_rank(benchmark::internal::Benchmark* entry) {
  entry->ArgName("k")->Arg(20)->Arg(64)->Apply(in_milliseconds);
}

BENCHMARK_CAPTURE(multiply, documents, Side::documents)->Apply(by_width);
BENCHMARK_CAPTURE(multiply, terms, Side::terms)->Apply(by_width);
BENCHMARK(multiply_normal)->Apply(by_width);
BENCHMARK(gram)->Apply(by_width);
BENCHMARK(combine)->Apply(by_width);
BENCHMARK(svd)->ArgNames({"k", "block"})->ArgsProduct({{20, 100}, {8, 16, 32, 64}})->Apply(in_milliseconds);
BENCHMARK_CAPTURE(nmf, hals, NmfSolver::hals, Loss::frobenius)->Apply(by_rank);
BENCHMARK_CAPTURE(nmf, mu, NmfSolver::multiplicative, Loss::frobenius)->Apply(by_rank);
BENCHMARK_CAPTURE(nmf, kl, NmfSolver::multiplicative, Loss::kl)->Apply(by_rank);

}  // namespace
}  // namespace rankfold
