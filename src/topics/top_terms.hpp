#pragma once

#include <vector>

#include "base/model.hpp"

namespace rankfold {

enum class Pole { positive, negative };

struct WeightedTerm {
  Index term = 0;
  double weight = 0;
};

/// For each topic, up to `count` terms of that sign, strongest first and in column order among equals.
/// Weights that are within the solver's error of zero are left out.
std::vector<std::vector<WeightedTerm>> top_terms(const Model& model, Pole pole, Index count);

}  // namespace rankfold
