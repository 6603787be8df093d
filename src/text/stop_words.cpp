#include "text/stop_words.hpp"

#include <set>

#include "text/tokenizer.hpp"

namespace rankfold {

std::string_view english_stop_words() {
  return
#include "stop_words_english.inc"
      ;
}

std::vector<std::string> parse_stop_words(std::string_view list, bool strip_accents) {
  std::set<std::string> words;
  Tokenizer tokenizer(strip_accents);
  while (!list.empty()) {
    const std::string_view line = list.substr(0, list.find_first_of("\r\n"));
    list.remove_prefix(std::min(line.size() + 1, list.size()));
    if (line.starts_with('#')) continue;
    for (std::string& word : tokenizer.tokens(line)) words.insert(std::move(word));
  }
  return {words.begin(), words.end()};
}

}  // namespace rankfold
