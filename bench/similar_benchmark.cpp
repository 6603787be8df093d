// Google Benchmark: a search of a million documents at k = 100, by the C interface. The factors are random,
// since every row is read whatever it holds.
#include <benchmark/benchmark.h>

#include <random>
#include <rankfold/rankfold.hpp>

namespace {

constexpr std::int64_t kDocuments = 1'000'000;
constexpr std::int64_t kTerms = 100'000;
constexpr std::int64_t kTopics = 100;

template <class T>
rankfold::Model random_model(const rankfold::Context& context) {
  std::vector<T> values(kDocuments * kTopics);
  std::mt19937 random(0);
  for (T& value : values) value = static_cast<T>(random()) * T{0x1p-32};
  std::string names;
  for (std::int64_t term = 0; term < kTerms; ++term) names += "term" + std::to_string(term) + '\0';
  const rankfold_model_info info{.size = sizeof info,
                                 .kind = RANKFOLD_NMF,
                                 .precision = rankfold::kPrecision<T>,
                                 .documents = kDocuments,
                                 .terms = kTerms,
                                 .k = kTopics,
                                 .term_topics = values.data(),
                                 .document_topics = values.data(),
                                 .term_names = names.data(),
                                 .term_bytes = names.size()};
  return rankfold::Model(rankfold_model_create, context.get(), &info);
}

enum class By { text, document, term };

template <class T, By kBy>
void search(benchmark::State& state) {
  const rankfold::Context context;
  static const rankfold::Model model = random_model<T>(context);
  rankfold::Query query;
  query.text = kBy == By::text ? "term7 term70 term700 term7000" : nullptr;
  query.document_id = kBy == By::document ? "999999" : nullptr;
  query.term = kBy == By::term ? "term7" : nullptr;
  const auto start = std::chrono::steady_clock::now();
  benchmark::DoNotOptimize(similar(context, model, query));
  static const std::chrono::duration<double, std::milli> first = std::chrono::steady_clock::now() - start;
  state.counters["first_ms"] = first.count();
  for ([[maybe_unused]] const auto& round : state) benchmark::DoNotOptimize(similar(context, model, query));
}

BENCHMARK_TEMPLATE(search, float, By::text)->UseRealTime()->Unit(benchmark::kMillisecond);
BENCHMARK_TEMPLATE(search, float, By::document)->UseRealTime()->Unit(benchmark::kMillisecond);
BENCHMARK_TEMPLATE(search, float, By::term)->UseRealTime()->Unit(benchmark::kMillisecond);
BENCHMARK_TEMPLATE(search, double, By::text)->UseRealTime()->Unit(benchmark::kMillisecond);

}  // namespace
