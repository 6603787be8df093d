#include "topics/recommendation.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace rankfold {
namespace {

/// Scores this close to the best differ by chance, and the fewest topics are then the easiest to read.
constexpr double kAsGood = 0.995;
/// Another split of the documents moves a score by about this much.
constexpr double kClose = 0.93;
constexpr double kChanceCoherence = 0.005;
constexpr double kUnstable = 0.5;

double predicted(const Choice& choice, Index at) { return std::max(1 - choice.held_out_error[at], 0.0); }

/// How the candidates after `at` compare with it, on average.
std::string beyond(const Choice& choice, Index at) {
  const auto change = [&](const auto& value_at) {
    double sum = 0;
    for (Index later = at + 1; later < std::ssize(choice.score); ++later)
      sum += value_at(later) - value_at(at);
    return sum / static_cast<double>(std::ssize(choice.score) - at - 1);
  };
  const double gain = 1 + change([&](Index i) { return predicted(choice, i); }) / predicted(choice, at);
  return fmt::format(
      " On average, a larger k predicts {:.2f} times as much, and changes stability by {:+.2f} "
      "and coherence by {:+.3f}.",
      gain, change([&](Index i) { return choice.stability[i]; }),
      change([&](Index i) { return choice.coherence[i]; }));
}

std::string reason_for(const Choice& choice, Index at) {
  if (choice.score[at] == 0)
    return "At no k do the topics of one half of the documents predict the other half, so the corpus is too "
           "small or has no topics.";
  std::string text = fmt::format(
      "k = {} balances the three scores best. Its topics predict {:.2f}% of the energy of held-out "
      "documents, "
      "recur in both halves of the corpus with a stability of {:.2f}, and have a coherence of {:.3f}.",
      choice.recommended, 100 * predicted(choice, at), choice.stability[at], choice.coherence[at]);
  std::vector<Index> rivals;
  for (Index other = 0; other < std::ssize(choice.score); ++other) {
    if (other != at && choice.score[other] >= kClose) rivals.push_back(choice.low + other);
  }
  if (!rivals.empty()) text += fmt::format(" Nearly as good: k = {}.", fmt::join(rivals, ", "));
  const bool is_last = at + 1 == std::ssize(choice.score);
  if (!is_last) text += beyond(choice, at);
  if (is_last || (at == 0 && choice.low > 2)) text += " It is at the end of the range, so try a wider one.";
  if (choice.stability[at] < kUnstable)
    text += " The halves disagree on most topics, so the evidence is weak.";
  if (std::abs(choice.coherence[at]) < kChanceCoherence)
    text += " A topic's terms occur together no more than by chance, so there may be no topics.";
  return text + " Another seed splits the documents anew, and shows how firm the choice is.";
}

}  // namespace

void recommend(Choice& choice) {
  choice.score.clear();
  for (Index at = 0; at < std::ssize(choice.stability); ++at)
    choice.score.push_back(predicted(choice, at) * choice.stability[at] * (1 + choice.coherence[at]));
  const double best = std::ranges::max(choice.score);
  Index at = 0;
  while (choice.score[at] < kAsGood * best) ++at;
  for (double& score : choice.score) score = best > 0 ? score / best : 0;
  choice.recommended = choice.low + at;
  choice.reason = reason_for(choice, at);
}

}  // namespace rankfold
