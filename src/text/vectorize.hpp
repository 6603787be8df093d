#pragma once

#include "base/corpus.hpp"
#include "base/dataset.hpp"
#include "base/monitor.hpp"
#include "text/stop_words.hpp"
#include "text/weighting.hpp"

namespace rankfold {

struct TextOptions {
  Weighting weighting = Weighting::tfidf;
  /// As parse_stop_words takes them.
  std::string_view stop_words = english_stop_words();
};

Dataset vectorize(const Corpus& corpus, const TextOptions& options, const Monitor& monitor);

}  // namespace rankfold
