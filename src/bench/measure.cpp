#include "bench/measure.hpp"

#include <chrono>

#include "base/memory_budget.hpp"

namespace rankfold {
namespace {

template <class Work>
double seconds_of(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

double measure_bandwidth(Device& device) {
  constexpr Index kRows = Index{1} << 22;
  constexpr Index kWidth = 32;
  const std::unique_ptr<Backend<float>> backend = device.make_backend<float>();
  const Block<float> block = backend->allocate(kRows, kWidth);
  backend->scale_and_clamp(block, std::vector<double>(kWidth));
  double best = HUGE_VAL;
  // A product with one column does next to no arithmetic.
  for (int round = 0; round < 5; ++round)
    best = std::min(best, seconds_of([&] { backend->gram(block.leading_columns(1), block); }));
  return kRows * kWidth * kBytes<float> / best;
}

Measurement measure_fit(Device& device, const std::function<Model(Device&)>& fit) {
  Measurement best{.seconds = HUGE_VAL};
  double spent = 0;
  for (int round = 0; round < 5 && spent < 1; ++round) {
    best.model = {};
    DeviceCosts costs;
    forget_peak_memory();
    const double seconds = seconds_of([&] { best.model = fit(*make_timed_device(device, costs)); });
    spent += seconds;
    if (seconds < best.seconds)
      std::tie(best.seconds, best.costs, best.host_peak_bytes) = std::tuple(seconds, costs, peak_memory());
  }
  return best;
}

}  // namespace rankfold
