#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/corpus.hpp"
#include "base/model.hpp"

namespace rankfold {

struct Passage {
  std::string_view text;
  /// How many of the texts have all of it. Zero if there is no passage.
  Index copies = 0;
};

/// The longest run of words that over half of the flattened texts, and at least three, repeat word for word:
/// a signature, a disclaimer or a template.
Passage shared_passage(const std::vector<std::string>& texts);

/// Whether the documents that have it hold half of the topic's squared weights, going by a sample.
bool pervades(const Passage& passage, const Model& model, Index topic, const Corpus& corpus);

}  // namespace rankfold
