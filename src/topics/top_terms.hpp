#pragma once

#include <vector>

#include "base/model.hpp"

namespace rankfold {

enum class Pole { positive, negative };

/// A row of a factor: a term or, from top_documents, a document.
struct WeightedTerm {
  Index term = 0;
  double weight = 0;
};

using TopRows = std::vector<std::vector<WeightedTerm>>;

/// For each topic, up to `count` terms of that sign, strongest first and in column order among equals.
/// Weights that are within the solver's error of zero are left out.
TopRows top_terms(const Model& model, Pole pole, Index count);

/// The same for its documents.
TopRows top_documents(const Model& model, Pole pole, Index count);

}  // namespace rankfold
