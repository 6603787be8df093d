#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rankfold {

/// scikit-learn's English list, from the Glasgow Information Retrieval Group.
std::string_view english_stop_words();

/// The tokens of a list, sorted and each once. Lines that begin with # are comments.
std::vector<std::string> parse_stop_words(std::string_view list, bool strip_accents = false);

}  // namespace rankfold
