#include "text/counts.hpp"

#include <cmath>
#include <numeric>

#include "base/parallel.hpp"
#include "text/integer_sort.hpp"
#include "text/term_table.hpp"
#include "text/tokenizer.hpp"
#include "text/vocabulary.hpp"

namespace rankfold {
namespace {

static_assert(Tokenizer::kReadableBytes >= TermPrefix::kLength);

constexpr Index kBytesPerTask = Index{1} << 16;
constexpr Index kBytesPerReport = Index{1} << 20;
/// What a document costs besides its text, in bytes of text.
constexpr Index kDocumentCost = 32;

/// A term's number above its count, so that sorting entries sorts by term.
using Entry = std::uint64_t;

/// Counts one thread's documents, with term numbers of its own. The stop words have the lowest.
class ShareCounter {
 public:
  ShareCounter(const std::vector<std::string>& stop_words, Index bytes)
      : stop_words_(std::ssize(stop_words)) {
    // Heaps's law, with constants that err on the low side.
    table_.reserve(static_cast<Index>(16 * std::sqrt(bytes)));
    for (const std::string& word : stop_words) {
      table_.number_of({(word + std::string(Tokenizer::kReadableBytes, '\0')).data(), word.size()});
    }
    grow();
  }

  /// Appends the document's entries. Returns whether it has any token, stop words included.
  bool count(std::string_view text, bool is_tokenized, std::vector<Entry>& entries) {
    std::size_t distinct = 0;
    const auto add = [&](std::string_view token) {
      const std::uint32_t term = table_.number_of(token);
      if (term + 1 >= counts_.size()) [[unlikely]] {
        grow();
      }
      // Without a branch: whether a term is new to its document cannot be predicted.
      present_[distinct] = term;
      distinct += counts_[term]++ == 0 ? 1 : 0;
    };
    is_tokenized ? tokenizer_.for_each_given_token(text, add) : tokenizer_.for_each_token(text, add);
    std::size_t end = entries.size();
    entries.resize(end + distinct);
    for (const std::uint32_t term : std::span(present_).first(distinct)) {
      entries[end] = Entry{term} << 32 | std::exchange(counts_[term], 0);
      end += term >= stop_words_ ? 1 : 0;
    }
    entries.resize(end);
    return distinct > 0;
  }

  StringList take_terms() { return table_.take_terms(); }

 private:
  void grow() {
    counts_.resize(2 * table_.size() + 1024);
    present_.resize(counts_.size());
  }

  Index stop_words_;
  Tokenizer tokenizer_;
  TermTable table_;
  /// Zero between documents.
  std::vector<std::uint32_t> counts_;
  std::vector<std::uint32_t> present_;
};

struct Share {
  Range documents;
  std::vector<Entry> entries;
  bool has_tokens = false;
};

void write_rows(Share& share, const std::vector<ColumnIndex>& columns, Csr<double>& matrix) {
  for (Entry& entry : share.entries)
    entry = static_cast<Entry>(columns[entry >> 32]) << 32 | (entry & 0xFFFFFFFF);
  const Index first = matrix.offsets[share.documents.begin];
  for (Index row = share.documents.begin; row < share.documents.end; ++row) {
    const Range entries = matrix.view().row(row);
    sort_integers(std::span(share.entries).subspan(entries.begin - first, entries.size()));
  }
  for (Index i = 0; i < std::ssize(share.entries); ++i) {
    matrix.columns[first + i] = static_cast<ColumnIndex>(share.entries[i] >> 32);
    matrix.values[first + i] = static_cast<std::uint32_t>(share.entries[i]);
  }
}

}  // namespace

TermCounts count_terms(const Corpus& corpus, const std::vector<std::string>& stop_words,
                       const Monitor& monitor) {
  const Index documents = std::ssize(corpus.texts);
  std::vector<Index> starts(documents + 1);
  for (Index i = 0; i < documents; ++i) starts[i + 1] = starts[i] + std::ssize(corpus.texts[i]);

  const Index tasks = task_count(starts.back(), kBytesPerTask);
  std::vector<Share> shares(tasks);
  std::vector<StringList> term_lists(tasks);
  Buffer<Index> offsets(documents + 1);
  parallel_for(tasks, [&](Index task) {
    Share share{weighted_share(starts, kDocumentCost, task, tasks), {}, false};
    const Index bytes = starts[share.documents.end] - starts[share.documents.begin];
    share.entries.reserve(bytes / 8);
    ShareCounter counter(stop_words, bytes);
    Index next_report = 0;
    for (Index i = share.documents.begin; i < share.documents.end; ++i) {
      if (const Index done = starts[i] - starts[share.documents.begin]; done >= next_report) {
        monitor.progress("counting terms", done * tasks, bytes * tasks);
        next_report = done + kBytesPerReport;
      }
      const Index before = std::ssize(share.entries);
      share.has_tokens |= counter.count(corpus.texts[i], corpus.is_tokenized, share.entries);
      offsets[i + 1] = std::ssize(share.entries) - before;
    }
    term_lists[task] = counter.take_terms();
    shares[task] = std::move(share);
  });

  MergedVocabulary vocabulary = merge_vocabularies(term_lists, std::ssize(stop_words));
  auto matrix = Csr<double>::from_row_lengths(std::move(offsets), vocabulary.terms.size());
  parallel_for(tasks, [&](Index task) { write_rows(shares[task], vocabulary.columns[task], matrix); });
  return {std::move(matrix), std::move(vocabulary.terms), std::ranges::any_of(shares, &Share::has_tokens)};
}

}  // namespace rankfold
