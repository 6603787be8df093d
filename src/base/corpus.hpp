#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.hpp"
#include "base/string_list.hpp"

namespace rankfold {

/// Documents in memory, as valid UTF-8.
struct Corpus {
  /// Where they came from, for messages.
  std::string source;
  std::vector<std::string_view> texts;
  StringList ids;
  /// What `texts` point into.
  std::vector<Buffer<char>> storage;
};

}  // namespace rankfold
