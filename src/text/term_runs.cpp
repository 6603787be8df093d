#include "text/term_runs.hpp"

#include <cstring>
#include <map>
#include <queue>

#include "base/memory_budget.hpp"

namespace rankfold {
namespace {

/// The key and the form follow it.
struct Record {
  TermStatistics statistics;
  std::uint32_t key_bytes;
  std::uint32_t form_bytes;
};

class RunReader {
 public:
  RunReader(ScratchFile& file, Range bytes, Index buffer_bytes)
      : file_(file), unread_(bytes), buffer_bytes_(buffer_bytes) {}

  /// Until the next call of `advance`.
  [[nodiscard]] const RunTerm& term() const { return term_; }

  /// False at the end of the run.
  bool advance() {
    if (unread_.size() == 0 && place_ == buffer_.size()) return false;
    Record record{};
    std::memcpy(&record, take(sizeof record).data(), sizeof record);
    const std::string_view text = take(std::size_t{record.key_bytes} + record.form_bytes);
    term_ = {text.substr(0, record.key_bytes), text.substr(record.key_bytes), record.statistics};
    return true;
  }

 private:
  std::string_view take(std::size_t bytes) {
    if (buffer_.size() - place_ < bytes) {
      buffer_.erase(0, std::exchange(place_, 0));
      const std::size_t kept = buffer_.size();
      const Index more =
          std::min(unread_.size(), std::max(buffer_bytes_, static_cast<Index>(bytes)) - std::ssize(buffer_));
      buffer_.resize(kept + more);
      file_.read_at(unread_.begin, std::as_writable_bytes(std::span(buffer_).subspan(kept)));
      unread_.begin += more;
    }
    return std::string_view(buffer_).substr(std::exchange(place_, place_ + bytes), bytes);
  }

  ScratchFile& file_;
  Range unread_;
  Index buffer_bytes_;
  std::string buffer_;
  std::size_t place_ = 0;
  RunTerm term_;
};

}  // namespace

void append_term(ScratchFile& file, const RunTerm& term) {
  const Record record{term.statistics, static_cast<std::uint32_t>(term.key.size()),
                      static_cast<std::uint32_t>(term.form.size())};
  file.append(bytes_of(&record, 1));
  file.append(term.key);
  file.append(term.form);
}

void merge_runs(ScratchFile& file, const std::vector<Range>& runs, const MergeVisitor& visit) {
  const Index buffer_bytes = std::clamp<Index>(piece_bytes() / (std::ssize(runs) + 1), 1 << 10, 1 << 18);
  std::vector<RunReader> readers;
  readers.reserve(runs.size());
  // Equal keys come by run, so that sums are added in one order.
  const auto is_later = [&](Index a, Index b) {
    const int order = readers[a].term().key.compare(readers[b].term().key);
    return order != 0 ? order > 0 : a > b;
  };
  std::priority_queue<Index, std::vector<Index>, decltype(is_later)> waiting(is_later);
  for (const Range run : runs) {
    if (readers.emplace_back(file, run, buffer_bytes).advance()) waiting.push(std::ssize(readers) - 1);
  }
  std::string key;
  std::vector<Index> holders;
  std::map<std::string, double> forms;
  for (; !waiting.empty(); holders.clear(), forms.clear()) {
    key = readers[waiting.top()].term().key;
    RunTerm merged{key, key};
    while (!waiting.empty() && readers[waiting.top()].term().key == key) {
      const Index run = waiting.top();
      waiting.pop();
      const RunTerm& term = readers[run].term();
      merged.statistics += term.statistics;
      if (!term.form.empty()) forms[std::string(term.form)] += term.statistics.total;
      if (holders.empty() || holders.back() != run) holders.push_back(run);
      if (readers[run].advance()) waiting.push(run);
    }
    if (!forms.empty())
      merged.form = std::ranges::max_element(forms, {}, &decltype(forms)::value_type::second)->first;
    visit(merged, holders);
  }
}

}  // namespace rankfold
