#include "report/term_views.hpp"

#include <cmath>
#include <numeric>

#include "topics/geometry.hpp"
#include "topics/names.hpp"
#include "topics/similar.hpp"

namespace rankfold {
namespace {

constexpr Index kBars = 15;
constexpr int kSliderSteps = 10;
constexpr Index kTopicsPerTerm = 5;

/// How the term's part of the fit is divided among the topics, with the signs of its weights.
std::vector<double> division_of(const Model& model, Index term) {
  const std::vector<double>& lengths = topic_lengths(model).documents;
  std::vector<double> parts(model.rank);
  double total = 0;
  for (Index j = 0; j < model.rank - model.dead_topics; ++j) {
    parts[j] = lengths[j] / lengths.front() * entry_of(model.term_topics, term, j);
    // The SVD's parts are orthogonal, so it is their squares that add up.
    if (model.kind == ModelKind::svd) parts[j] *= std::abs(parts[j]);
    total += std::abs(parts[j]);
  }
  for (double& part : parts) part = total > 0 ? part / total : 0;
  return parts;
}

}  // namespace

PageData describe_terms(const Model& model, Index topic, const std::vector<WeightedTerm>& candidates,
                        Index name_bytes) {
  std::vector<double> shares;
  shares.reserve(candidates.size());
  for (const WeightedTerm& entry : candidates)
    shares.push_back(std::abs(division_of(model, entry.term)[topic]));
  PageData data{{"terms", PageData::array()}};
  std::vector<Index> places(candidates.size(), -1);
  for (int step = 0; step <= kSliderSteps; ++step) {
    // Sievert and Shirley's relevance, with λ from 1 down to 0.1: a term's lift is its share over a constant.
    const double lambda = 1 - 0.9 * step / kSliderSteps;
    std::vector<Index> order(candidates.size());
    std::iota(order.begin(), order.end(), 0);
    std::vector<double> relevance(order.size());
    for (const Index i : order)
      relevance[i] = std::pow(std::abs(candidates[i].weight), lambda) * std::pow(shares[i], 1 - lambda);
    std::ranges::stable_sort(order, std::greater<>(), [&](Index i) { return relevance[i]; });
    order.resize(std::min(kBars, std::ssize(order)));
    for (Index& i : order) {
      if (places[i] < 0) {
        places[i] = std::ssize(data["terms"]);
        data["terms"].push_back({shortened(term_name(model, candidates[i].term), name_bytes),
                                 rounded(candidates[i].weight), rounded(shares[i])});
      }
      i = places[i];
    }
    data["orders"].push_back(order);
  }
  return data;
}

PageData index_terms(const Model& model, Index topics, Index bytes, Index name_bytes) {
  constexpr Index kFewestBytesPerTerm = 12;
  PageData index = PageData::array();
  std::vector<Index> order(topics);
  for (const Index term : strongest_terms(term_strengths(model), bytes / kFewestBytesPerTerm)) {
    const std::vector<double> parts = division_of(model, term);
    std::iota(order.begin(), order.end(), 0);
    const Index count = std::min(kTopicsPerTerm, topics);
    std::ranges::partial_sort(order, order.begin() + count, {},
                              [&](Index j) { return std::pair(-std::abs(parts[j]), j); });
    const std::string name = shortened(term_name(model, term), name_bytes);
    PageData entry = PageData::array({name});
    for (const Index j : std::span(order).first(count)) {
      if (const Index percent = std::lround(100 * parts[j]);
          std::abs(percent) >= (j == order.front() ? 1 : 5))
        entry.insert(entry.end(), {j, percent});
    }
    if ((bytes -= std::ssize(name) + 4 * std::ssize(entry)) < 0) break;
    if (entry.size() > 1) index.push_back(std::move(entry));
  }
  return index;
}

}  // namespace rankfold
