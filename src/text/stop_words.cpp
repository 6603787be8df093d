#include "text/stop_words.hpp"

#include <set>

#include "text/tokenizer.hpp"

namespace rankfold {

std::string_view english_stop_words() {
  return
#include "stop_words_english.inc"
      ;
}

std::vector<std::string> parse_stop_words(std::string_view list) {
  std::set<std::string> words;
  Tokenizer tokenizer;
  while (!list.empty()) {
    const std::string_view line = list.substr(0, list.find_first_of("\r\n"));
    list.remove_prefix(std::min(line.size() + 1, list.size()));
    if (!line.starts_with('#'))
      tokenizer.for_each_token(line, [&](std::string_view word) { words.emplace(word); });
  }
  return {words.begin(), words.end()};
}

}  // namespace rankfold
