#include "text/known_terms.hpp"

#include <fmt/format.h>
#include <tsl/robin_map.h>

#include <set>

#include "text/stems.hpp"
#include "text/tokenizer.hpp"

namespace rankfold {
namespace {

/// Finds a term's column, by its stem if the labels have a stemmer.
class ColumnFinder {
 public:
  explicit ColumnFinder(const TermLabels& known)
      : language_(known.text ? known.text->stemmer : ""),
        stems_(stems_if_any(known.vocabulary)),
        columns_(2 * known.vocabulary.size()) {
    const StringList& keys = stems_ ? *stems_ : known.vocabulary;
    for (Index col = 0; col < keys.size(); ++col) columns_.emplace(keys[col], col);
  }

  /// -1 for a term that has none.
  [[nodiscard]] std::vector<Index> columns_of(const StringList& terms) const {
    const auto stems = stems_if_any(terms);
    std::vector<Index> places(terms.size());
    parallel_ranges(terms.size(), kElementGrain / 8, [&](Range share) {
      for (Index i = share.begin; i < share.end; ++i) {
        const auto found = columns_.find(stems ? (*stems)[i] : terms[i]);
        places[i] = found != columns_.end() ? found->second : -1;
      }
    });
    return places;
  }

  [[nodiscard]] bool merges_terms() const { return stems_ != nullptr; }

 private:
  [[nodiscard]] std::unique_ptr<StringList> stems_if_any(const StringList& terms) const {
    return language_.empty() ? nullptr : std::make_unique<StringList>(stems_of(terms, language_));
  }

  std::string language_;
  std::unique_ptr<StringList> stems_;
  tsl::robin_map<std::string_view, Index> columns_;
};

std::shared_ptr<const ColumnFinder> finder_for(const TermLabels& known) {
  return known.cache.get("", [&] { return ColumnFinder(known); });
}

}  // namespace

std::vector<Index> known_columns(const StringList& terms, const TermLabels& known) {
  return finder_for(known)->columns_of(terms);
}

Csr<double> in_known_columns(const AnyMatrixView& matrix, const StringList& terms, const TermLabels& known) {
  const auto finder = finder_for(known);
  Csr<double> moved = with_columns_moved(matrix, finder->columns_of(terms), known.vocabulary.size());
  return finder->merges_terms() ? sort_and_sum(moved.view()) : std::move(moved);
}

std::shared_ptr<TermLabels> fixed_vocabulary(const StringList& terms, const std::string& source,
                                             TextRules rules, const Monitor& monitor) {
  if (terms.size() == 0) throw Error(ErrorKind::invalid_input, fmt::format("{} has no terms", source));
  auto labels = std::make_shared<TermLabels>();
  Tokenizer tokenizer(rules.strip_accents);
  std::set<std::string> words;
  std::vector<Index> unreachable;
  for (Index i = 0; i < terms.size(); ++i) {
    const std::vector<std::string> tokens = tokenizer.tokens(terms[i]);
    const bool can_occur =
        std::ssize(tokens) >= rules.shortest_ngram && std::ssize(tokens) <= rules.longest_ngram;
    labels->vocabulary.push_back(can_occur ? fmt::format("{}", fmt::join(tokens, " "))
                                           : std::string(terms[i]));
    can_occur ? words.insert(tokens.begin(), tokens.end()) : unreachable.push_back(i);
  }
  std::erase_if(rules.stop_words, [&](const std::string& word) { return words.contains(word); });
  labels->text = std::move(rules);

  const std::vector<Index> columns = finder_for(*labels)->columns_of(labels->vocabulary);
  for (Index i = 0; i < terms.size(); ++i) {
    if (columns[i] == i) continue;
    throw Error(ErrorKind::invalid_input,
                fmt::format("{}, line {}: \"{:.40}\" is the same term as \"{:.40}\" on line {}", source,
                            i + 1, terms[i], terms[columns[i]], columns[i] + 1));
  }
  if (!unreachable.empty()) {
    monitor.warn(
        fmt::format("{} of the terms in {} have more or fewer words than --ngrams allows, and will never be "
                    "counted; the first is \"{:.40}\" on line {}",
                    unreachable.size(), source, terms[unreachable.front()], unreachable.front() + 1));
  }
  return labels;
}

}  // namespace rankfold
