#include "text/stems.hpp"

#include <fmt/core.h>
#include <libstemmer.h>
#include <tsl/robin_map.h>

namespace rankfold {
namespace {

using Stemmer = std::unique_ptr<sb_stemmer, decltype(&sb_stemmer_delete)>;

Stemmer open_stemmer(const std::string& language) {
  if (Stemmer stemmer{sb_stemmer_new(language.c_str(), "UTF_8"), sb_stemmer_delete}) return stemmer;
  std::string known;
  for (const char** name = sb_stemmer_list(); *name != nullptr; ++name) known += fmt::format(" {}", *name);
  throw Error(ErrorKind::invalid_argument,
              fmt::format("--stem is \"{}\", but it must be one of:{}", language, known));
}

void append_stem(sb_stemmer* stemmer, std::string_view word, std::string& stems) {
  const sb_symbol* stem = sb_stemmer_stem(stemmer, reinterpret_cast<const sb_symbol*>(word.data()),
                                          static_cast<int>(word.size()));
  if (stem == nullptr) throw std::bad_alloc();
  const int length = sb_stemmer_length(stemmer);
  // Words that are all ending have nothing in common.
  stems.append(length > 0 ? std::string_view(reinterpret_cast<const char*>(stem), length) : word);
}

}  // namespace

void require_stemmer(const std::string& language) { open_stemmer(language); }

StringList stems_of(const StringList& terms, const std::string& language) {
  std::vector<StringList> parts(task_count(terms.size(), 1024));
  parallel_for(std::ssize(parts), [&](Index task) {
    const Stemmer stemmer = open_stemmer(language);
    const Range share = even_share(terms.size(), task, std::ssize(parts));
    std::string stems;
    for (Index i = share.begin; i < share.end; ++i, stems.clear()) {
      std::string_view rest = terms[i];
      for (std::size_t space = 0; (space = rest.find(' ')) != std::string_view::npos;
           rest.remove_prefix(space + 1)) {
        append_stem(stemmer.get(), rest.substr(0, space), stems);
        stems.push_back(' ');
      }
      append_stem(stemmer.get(), rest, stems);
      parts[task].push_back(stems);
    }
  });
  for (Index task = 1; task < std::ssize(parts); ++task) parts.front().append(parts[task]);
  return std::move(parts.front());
}

TermCounts merge_by_stem(TermCounts counts, const std::string& language) {
  const CsrView<double> matrix = counts.matrix.view();
  const StringList stems = stems_of(counts.vocabulary, language);
  const std::vector<double> totals = sum_by_column(matrix, ColumnTerm());
  // For each term the first that has its stem, and for each such one the commonest that has it.
  std::vector<Index> first(stems.size());
  std::vector<Index> commonest(stems.size());
  tsl::robin_map<std::string_view, Index> seen(2 * stems.size());
  for (Index term = 0; term < stems.size(); ++term) {
    const Index group = first[term] = seen.emplace(stems[term], term).first->second;
    if (group == term || totals[term] > totals[commonest[group]]) commonest[group] = term;
  }
  StringList vocabulary;
  std::vector<Index> places(stems.size());
  for (Index term = 0; term < stems.size(); ++term) {
    if (commonest[first[term]] != term) continue;
    places[first[term]] = vocabulary.size();
    vocabulary.push_back(counts.vocabulary[term]);
  }
  const Csr<double> moved =
      sparse_copy<double>(matrix, 1, vocabulary.size(), [&](Index term) { return places[first[term]]; });
  return {sort_and_sum(moved.view()), std::move(vocabulary), counts.has_words};
}

}  // namespace rankfold
