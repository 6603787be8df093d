#include "topics/top_terms.hpp"

#include <algorithm>

#include "base/parallel.hpp"

namespace rankfold {
namespace {

bool stronger(const WeightedTerm& a, const WeightedTerm& b) {
  return std::abs(a.weight) != std::abs(b.weight) ? std::abs(a.weight) > std::abs(b.weight) : a.term < b.term;
}

/// How far from zero an entry of a topic's unit vector must be to have a sign that means something.
double noise_level(const Model& model, Index topic) {
  const double rounding = model.is_float32() ? 1e-6 : 1e-12;
  return model.kind == ModelKind::svd ? std::clamp(model.residuals[topic], rounding, 1e-4) : rounding;
}

/// One pass over the rows serves all of `topics`, each with a heap whose top is its weakest term.
template <class T>
void collect(const Model& model, const DenseMatrix<T>& weights, double sign, Index count, Range topics,
             std::vector<std::vector<WeightedTerm>>& heaps) {
  std::vector<double> bars(topics.end);
  for (Index topic = topics.begin; topic < topics.end; ++topic) bars[topic] = noise_level(model, topic);
  for (Index term = 0; term < weights.rows(); ++term) {
    const T* row = weights.row(term);
    for (Index topic = topics.begin; topic < topics.end; ++topic) {
      if (sign * row[topic] <= bars[topic]) continue;
      std::vector<WeightedTerm>& heap = heaps[topic];
      if (std::ssize(heap) == count) {
        std::ranges::pop_heap(heap, stronger);
        heap.pop_back();
      }
      heap.push_back({term, row[topic]});
      std::ranges::push_heap(heap, stronger);
      if (std::ssize(heap) == count) bars[topic] = std::abs(heap.front().weight);
    }
  }
  for (Index topic = topics.begin; topic < topics.end; ++topic)
    std::ranges::sort_heap(heaps[topic], stronger);
}

}  // namespace

std::vector<std::vector<WeightedTerm>> top_terms(const Model& model, Pole pole, Index count) {
  std::vector<std::vector<WeightedTerm>> result(model.rank);
  if (count == 0) return result;
  // A singular vector of the value zero is an arbitrary direction, not a topic.
  parallel_ranges(model.rank - model.dead_topics, 8, [&](Range topics) {
    std::visit(
        [&](const auto& weights) {
          collect(model, weights, pole == Pole::positive ? 1 : -1, count, topics, result);
        },
        model.term_topics);
  });
  return result;
}

}  // namespace rankfold
