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

/// Takes records of about `bytes` in all at a time, and may overwrite them.
using RecordVisitor = std::function<void(const std::vector<JsonRecord>&)>;

/// The lines that are not blank.
void split_json_lines(std::string_view text, Index bytes, const RecordVisitor& visit);

/// The elements of an array, or else the objects that follow one another.
void split_json(const NamedText& file, Index bytes, const RecordVisitor& visit);

}  // namespace rankfold
