#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/sparse_matrix.hpp"
#include "base/string_list.hpp"

namespace rankfold {

/// What a matrix's rows and columns stand for, and all that is needed to treat new text in the same way.
struct TextLabels {
  /// In UTF-8 byte order.
  StringList vocabulary;
  StringList document_ids;
  /// As --weight takes it.
  std::string weighting;
  /// One per term, or none if the weighting has no such factor.
  std::vector<double> idf;
  std::vector<std::string> stop_words;
};

struct Dataset {
  SparseMatrix matrix;
  /// Null unless the matrix came from text.
  std::shared_ptr<const TextLabels> labels;
};

}  // namespace rankfold
