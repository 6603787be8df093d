#include "text/term_limits.hpp"

#include <fmt/core.h>

namespace rankfold {
namespace {

/// The margin is for shares such as 0.07 of 100, which comes to a little over 7.
double in_documents(const DocumentLimit& limit, Index documents, double margin) {
  if (!(limit.value >= 0 && (!limit.is_share || limit.value <= 1))) {
    throw Error(ErrorKind::invalid_argument,
                fmt::format("--min-df and --max-df must be counts, or fractions between 0 and 1, not {}",
                            limit.value));
  }
  return limit.is_share ? limit.value * static_cast<double>(documents) * (1 + margin) : limit.value;
}

template <class View>
std::vector<Index> kept_terms(const View& counts, const TermLimits& limits) {
  const double fewest = in_documents(limits.fewest_documents, counts.rows, -1e-12);
  const double most = in_documents(limits.most_documents, counts.rows, 1e-12);
  if (!(fewest <= most))
    throw Error(ErrorKind::invalid_argument, "--max-df corresponds to < documents than --min-df");
  const std::vector<double> frequencies =
      sum_by_column(counts, [](Index /*term*/, double count) { return count != 0 ? 1.0 : 0.0; });
  std::vector<Index> kept;
  for (Index term = 0; term < counts.cols; ++term) {
    if (frequencies[term] >= fewest && frequencies[term] <= most) kept.push_back(term);
  }
  if (kept.empty()) {
    const auto rare =
        std::ranges::count_if(frequencies, [&](double frequency) { return frequency < fewest; });
    throw Error(ErrorKind::invalid_input,
                fmt::format("After pruning, no terms remain: --min-df removed {} and --max-df {}", rare,
                            counts.cols - rare));
  }
  if (limits.most_terms > 0 && std::ssize(kept) > limits.most_terms) {
    const std::vector<double> totals =
        sum_by_column(counts, [](Index /*term*/, double count) { return count; });
    std::ranges::stable_sort(kept, std::greater<>(), [&](Index term) { return totals[term]; });
    kept.resize(limits.most_terms);
    std::ranges::sort(kept);
  }
  return kept;
}

}  // namespace

Dataset limit_terms(const Dataset& counts, const TermLimits& limits) {
  if (!counts.terms->weights.factors.empty()) {
    throw Error(ErrorKind::invalid_argument,
                "the matrix is weighted, so its terms cannot be limited; save it with --weight count");
  }
  if (counts.terms->vocabulary.size() == 0) {
    throw Error(ErrorKind::invalid_argument,
                "limiting the terms renumbers the columns, so the matrix needs a --vocabulary");
  }
  return std::visit(
      [&](const auto& view) -> Dataset {
        const std::vector<Index> kept = kept_terms(view, limits);
        auto terms = std::make_shared<TermLabels>(TermLabels{{}, counts.terms->weights, counts.terms->text});
        std::vector<Index> places(view.cols, -1);
        for (Index place = 0; place < std::ssize(kept); ++place) {
          places[kept[place]] = place;
          terms->vocabulary.push_back(counts.terms->vocabulary[kept[place]]);
        }
        return {HostMatrix(
                    sparse_copy<double>(view, 1, std::ssize(kept), [&](Index col) { return places[col]; })),
                terms, counts.document_ids};
      },
      counts.matrix.view());
}

}  // namespace rankfold
