// Finds where the records of a JSON file begin and end, so that they can be parsed in parallel.
#pragma once

#include <vector>

#include "io/lines.hpp"

namespace rankfold {

struct JsonRecord {
  std::string_view source;
  /// Where it begins.
  Index line = 0;
  /// Its id if it has none of its own.
  Index number = 0;
};

/// The lines that are not blank.
std::vector<JsonRecord> split_json_lines(std::string_view text);

/// The elements of an array, or else the objects that follow one another.
std::vector<JsonRecord> split_json(const NamedText& file);

}  // namespace rankfold
