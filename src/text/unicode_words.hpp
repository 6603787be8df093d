#pragma once

#include <memory>

#include "text/token_batch.hpp"

namespace rankfold {

/// Finds the tokens in text that is not ASCII.
class UnicodeWords {
 public:
  explicit UnicodeWords(bool strip_accents);
  ~UnicodeWords();
  UnicodeWords(const UnicodeWords&) = delete;
  UnicodeWords& operator=(const UnicodeWords&) = delete;

  /// Adds the tokens of a run of word bytes, which is shorter than 1 GiB.
  void split(std::string_view run, TokenBuffer& tokens);

 private:
  class Splitter;
  bool strip_accents_;
  /// Made on first use.
  std::unique_ptr<Splitter> splitter_;
};

}  // namespace rankfold
