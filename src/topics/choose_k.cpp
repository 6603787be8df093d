#include "topics/choose_k.hpp"

#include <fmt/core.h>

#include <cmath>

#include "runtime/fit.hpp"
#include "topics/coherence.hpp"
#include "topics/geometry.hpp"
#include "topics/halves.hpp"
#include "topics/held_out.hpp"

namespace rankfold {
namespace {

/// Each fit goes on from the last, so a loose one loses little.
constexpr double kTolerance = 5e-4;

/// The topic whose loss the others could best make up for. Least squares would lose ‖w‖² / (H Hᵀ)⁻¹ᵢᵢ.
Index least_needed(const Model& model, const SmallMatrix& whitening) {
  if (model.dead_topics > 0) return model.rank - 1;
  const SmallMatrix by_topic = whitening.transposed();
  std::vector<double> losses(model.rank);
  for (Index j = 0; j < model.rank; ++j)
    losses[j] = std::pow(topic_lengths(model).documents[j], 2) / by_topic.squared_column_norm(j);
  return std::ranges::min_element(losses) - losses.begin();
}

SmallMatrix without_topic(const AnyDenseMatrix& factor, Index topic) {
  return std::visit(
      [&](const auto& all) {
        SmallMatrix rest(all.rows(), all.cols() - 1);
        for (Index i = 0; i < all.rows(); ++i) {
          double* after = std::copy_n(all.row(i), topic, rest.data() + i * rest.cols());
          std::copy(all.row(i) + topic + 1, all.row(i) + all.cols(), after);
        }
        return rest;
      },
      factor);
}

/// The mean cosine of the topics of two fits, paired one to one with the closest first.
double agreement(const Model& first, const Model& second) {
  // Without penalties the topics have unit length.
  SmallMatrix cosines = column_products(first.term_topics, second.term_topics, first.rank);
  double sum = 0;
  for (Index pair = 0; pair < first.rank; ++pair) {
    const Index at = std::max_element(cosines.data(), cosines.data() + cosines.size()) - cosines.data();
    sum += std::min(cosines.data()[at], 1.0);
    cosines.scale_row(at / first.rank, 0);
    cosines.scale_column(at % first.rank, 0);
  }
  return sum / static_cast<double>(first.rank);
}

}  // namespace

Choice choose_k(Device& device, const HostMatrix& matrix, Index low, Index high, std::uint64_t seed,
                const Monitor& monitor) {
  if (low < 1 || (high != 0 && high <= low)) {
    throw Error(ErrorKind::invalid_argument,
                fmt::format("--range is {}:{}, but it must be LOW:HIGH with 1 <= LOW < HIGH", low, high));
  }
  matrix.require_non_negative("choose-k");
  if (matrix.largest_magnitude() == 0)
    throw Error(ErrorKind::invalid_input, "the matrix is all zeros, so it has no topics");
  const std::array<Dataset, 2> halves = balanced_halves(matrix.as_sparse(), std::max(high, low + 1), seed);
  if (high == 0) high = std::min(std::max(kUsualHighestK, low + 1), shape_of(halves[0].matrix).shorter());
  double total = 0;
  for (const Dataset& half : halves)
    total += half.matrix.scaled_squared_norm() / std::pow(half.matrix.scale(), 2);
  const std::vector<double> zeros(high - low + 1);
  Choice choice{low, std::vector(zeros.size(), 1.0), zeros, zeros};

  // Downwards, because a topic to take out is easier to find than one to add.
  const NmfRequest first{{.rank = high, .tolerance = kTolerance, .seed = seed}};
  std::array requests{first, first};
  for (Index k = high; k >= low; --k) {
    const Monitor quiet(
        [&](const char* /*phase*/, Index /*done*/, Index /*total*/) {
          monitor.progress("choosing k", high - k, high - low + 1);
          return true;
        },
        nullptr);
    std::array<Model, 2> fits;
    for (const int own : {0, 1}) {
      const HostMatrix& other = halves[1 - own].matrix;
      const Model& fit = fits[own] = fit_nmf(device, halves[own], requests[own], quiet);
      const SmallMatrix whitening = whitening_of(column_products(fit.term_topics, fit.term_topics, k));
      choice.held_out_error[k - low] -=
          predicted_energy(fit.term_topics, whitening, std::get<CsrView<float>>(other.view())) / total;
      for (const double value : topic_coherence(fit, other))
        choice.coherence[k - low] += value / static_cast<double>(2 * k);

      const Index dropped = least_needed(fit, whitening);
      NmfOptions& next = requests[own].options;
      next.rank = k - 1;
      next.start = NmfStart::given;
      next.given = {without_topic(fit.document_topics, dropped), without_topic(fit.term_topics, dropped)};
    }
    choice.stability[k - low] = agreement(fits[0], fits[1]);
  }
  recommend(choice);
  return choice;
}

}  // namespace rankfold
