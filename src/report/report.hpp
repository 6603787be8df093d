// HTML pages that need no other file and no network.
#pragma once

#include <string>

#include "base/corpus.hpp"
#include "base/model.hpp"
#include "base/monitor.hpp"
#include "topics/recommendation.hpp"

namespace rankfold {

/// What a report shows beside the model. Any of it may be missing.
struct ReportSources {
  std::string title;
  std::vector<double> coherence;
  /// The training documents, and a label or date for each.
  const Corpus* corpus = nullptr;
  const StringList* groups = nullptr;
};

std::string report_page(const Model& model, const ReportSources& sources, const Monitor& monitor);
std::string choice_page(const Choice& choice);

}  // namespace rankfold
