#pragma once

#include <string>
#include <vector>

#include "base/sizes.hpp"

namespace rankfold {

/// The scores of a sweep, each with a value for each k from `low` up.
struct Choice {
  Index low = 0;
  /// A share of ‖X‖².
  std::vector<double> held_out_error;
  std::vector<double> coherence;
  std::vector<double> stability;

  std::vector<double> score;
  Index recommended = 0;
  std::string reason;
};

/// Fills in the last three.
void recommend(Choice& choice);

}  // namespace rankfold
