// Lists of strings that may be too long for memory.
#pragma once

#include <optional>

#include "base/mapped_memory.hpp"
#include "base/string_list.hpp"

namespace rankfold {

class StringCollector {
 public:
  explicit StringCollector(bool in_files) {
    if (in_files) files_.emplace().note_start();
  }

  void push_back(std::string_view text) {
    if (!files_) return list_.push_back(text);
    files_->bytes.append(text);
    files_->bytes.append({"", 1});
    files_->note_start();
  }

  /// Any stretch of a list's bytes().
  void append_joined(std::string_view bytes) {
    for (std::size_t end = 0; (end = bytes.find('\0')) != std::string_view::npos;
         bytes.remove_prefix(end + 1)) {
      push_back(unfinished_.append(bytes.substr(0, end)));
      unfinished_.clear();
    }
    unfinished_ += bytes;
  }

  StringList finish() {
    if (!files_) return std::move(list_);
    return StringList({Buffer<char>(files_->bytes.map()), Buffer<Index>(files_->starts.map())});
  }

 private:
  struct Files {
    Files() {
    }  // NOLINT(modernize-use-equals-default): std::optional must see it before the outer class ends.

    void note_start() {
      const Index start = bytes.size();
      starts.append(bytes_of(&start, 1));
    }

    ScratchFile bytes;
    ScratchFile starts;
  };

  StringList list_;
  std::optional<Files> files_;
  std::string unfinished_;
};

inline void drop_strings(const StringList& list, Range places) {
  if (places.size() == 0 || list.size() == 0) return;
  drop_pages({list[places.begin].begin(), list[places.end - 1].end()});
  drop_pages(bytes_of(list.starts().subspan(places.begin, places.size() + 1)));
}

/// Calls visit(string) for these places in order, and drops the pages of a list that is in files.
template <class Visit>
void for_each_string(const StringList& list, Range places, const Visit& visit) {
  constexpr Index kStep = Index{1} << 16;
  for (Index first = places.begin; first < places.end; first += kStep) {
    const Index last = std::min(first + kStep, places.end);
    for (Index i = first; i < last; ++i) visit(list[i]);
    drop_strings(list, {first, last});
  }
}

}  // namespace rankfold
