#include "report/passages.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <utility>

#include "report/excerpts.hpp"
#include "topics/geometry.hpp"

namespace rankfold {
namespace {

/// Shorter runs recur by chance.
constexpr std::size_t kShingleWords = 6;

/// Each run of that many words.
std::vector<std::string_view> shingles_of(std::string_view text) {
  std::vector<std::size_t> starts{0};
  for (std::size_t at = 0; at <= text.size(); ++at) {
    if (at == text.size() || text[at] == ' ') starts.push_back(at + 1);
  }
  std::vector<std::string_view> shingles;
  for (std::size_t i = 0; i + kShingleWords < starts.size(); ++i)
    shingles.push_back(text.substr(starts[i], starts[i + kShingleWords] - 1 - starts[i]));
  return shingles;
}

}  // namespace

Passage shared_passage(const std::vector<std::string>& texts) {
  const Index quorum = std::max<Index>(3, std::ssize(texts) / 2 + 1);
  struct Sightings {
    Index texts = 0;
    const std::string* latest = nullptr;
  };
  std::unordered_map<std::string_view, Sightings> sightings;
  for (const std::string& text : texts) {
    for (const std::string_view shingle : shingles_of(text)) {
      Sightings& seen = sightings[shingle];
      if (std::exchange(seen.latest, &text) != &text) ++seen.texts;
    }
  }

  Passage best;
  for (const std::string& text : texts) {
    const std::vector<std::string_view> shingles = shingles_of(text);
    const auto is_shared = [&](std::string_view shingle) { return sightings[shingle].texts >= quorum; };
    for (auto first = shingles.begin();
         (first = std::find_if(first, shingles.end(), is_shared)) != shingles.end();) {
      const auto after = std::find_if_not(first, shingles.end(), is_shared);
      const std::string_view run(first->begin(), after[-1].end());
      first = after;
      if (run.size() <= best.text.size()) continue;
      const Index copies = std::ranges::count_if(
          texts, [&](const std::string& other) { return other.find(run) != std::string::npos; });
      if (copies >= quorum) best = {run, copies};
    }
  }
  return best;
}

bool pervades(const Passage& passage, const Model& model, Index topic, const Corpus& corpus) {
  constexpr double kDraws = 32;
  const double length = topic_lengths(model).documents[topic];
  // Evenly spaced along the running sum, so that each document is drawn in proportion to its part.
  double due = 0.5;
  double with_passage = 0;
  for (Index row = 0; row < model.documents; ++row) {
    const double part = entry_of(model.document_topics, row, topic) / length;
    if ((due += kDraws * part * part) < 1) continue;
    const double draws = std::floor(due);
    due -= draws;
    if (flattened(corpus.texts[row]).find(passage.text) != std::string::npos) with_passage += draws;
  }
  return with_passage >= kDraws / 2;
}

}  // namespace rankfold
