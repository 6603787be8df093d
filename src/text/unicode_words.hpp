#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace rankfold {

/// Finds the tokens in text that is not ASCII.
class UnicodeWords {
 public:
  UnicodeWords();
  ~UnicodeWords();
  UnicodeWords(const UnicodeWords&) = delete;
  UnicodeWords& operator=(const UnicodeWords&) = delete;

  /// The result lasts until the next call.
  const std::vector<std::string>& split(std::string_view text);

 private:
  class Splitter;
  std::unique_ptr<Splitter> splitter_;
};

}  // namespace rankfold
