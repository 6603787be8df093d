#include "runtime/verify.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "operators/blocks.hpp"
#include "operators/resident_operator.hpp"
#include "reference/reference_device.hpp"
#include "solvers/orthonormalize.hpp"
#include "topics/top_terms.hpp"

namespace rankfold {
namespace {

Check judged(std::string name, std::string description, double value, double limit) {
  return {std::move(name), std::move(description), value, limit,
          value <= limit ? Verdict::pass : Verdict::fail};
}

double epsilon_of(const Model& model) { return model.is_float32() ? kEpsilon<float> : kEpsilon<double>; }

/// The matrix on the reference back end, which does all the measuring.
class Judge {
 public:
  explicit Judge(const HostMatrix& matrix)
      : x_(*backend_, matrix.view(), matrix.scale(), matrix.scaled_squared_norm()) {}

  [[nodiscard]] const Operator<double>& x() const { return x_; }

  Block<double> load(const AnyDenseMatrix& factor, double scale = 1) {
    return to_block(*backend_, to_small(factor) *= scale);
  }

  /// The largest entry of |Qᵀ Q - I|.
  double skewness(const BlockView<double>& vectors) {
    const SmallMatrix gram = backend_->gram(vectors, vectors);
    double worst = 0;
    for (Index i = 0; i < gram.rows(); ++i) {
      for (Index j = 0; j < gram.cols(); ++j)
        worst = std::max(worst, std::abs(gram(i, j) - (i == j ? 1 : 0)));
    }
    return worst;
  }

  /// The sine of the largest principal angle between the spans of the leading columns.
  double sine_between(const AnyDenseMatrix& tested, const AnyDenseMatrix& reference, Index count) {
    const Block<double> outside = load(tested).narrowed_to(count);
    project_out<double>(*backend_, load(reference).narrowed_to(count), outside);
    return std::sqrt(
        std::max(0.0, backend_->symmetric_eigen(backend_->gram(outside, outside)).values.front()));
  }

  /// ‖X - W H‖² for the scaled matrix.
  double squared_error(const Model& model, double scale) {
    const Block<double> w = load(model.document_topics, scale);
    const Block<double> h = load(model.term_topics);
    const Block<double> product = backend_->allocate(w.rows, w.cols);
    x_.apply(Side::documents, h, product);
    const double cross = inner_product(backend_->gram(product, w), SmallMatrix::identity(w.cols));
    return x_.squared_norm() - 2 * cross + inner_product(backend_->gram(w, w), backend_->gram(h, h));
  }

 private:
  std::unique_ptr<Device> device_ = make_reference_device();
  std::unique_ptr<Backend<double>> backend_ = device_->make_backend<double>();
  ResidentOperator<double> x_;
};

Check compare_values(const Model& tested, const Model& reference) {
  const std::vector<double>& expected = reference.singular_values;
  double worst = 0;
  for (Index i = 0; i < tested.rank && expected.front() > 0; ++i) {
    const double unit = expected[i] > 0 ? expected[i] : expected.front();
    worst = std::max(worst, std::abs(tested.singular_values[i] - expected[i]) / unit);
  }
  return judged("singular_values", "largest relative difference", worst, tested.tolerance);
}

/// Wedin's bound on the sine between the two models' spans of `count` vectors, if both meet their residuals.
double allowed_sine(const Model& tested, const Model& reference, Index count) {
  const std::vector<double>& values = reference.singular_values;
  const double next = count < reference.rank ? values[count] : 0;
  double squares = 0;
  for (Index i = 0; i < count; ++i) {
    const double residual = std::min(tested.residuals[i], tested.tolerance) + reference.residuals[i];
    squares += std::pow((residual + 64 * epsilon_of(tested)) * values[i] / (values[i] - next), 2);
  }
  return std::sqrt(2 * squares);
}

void compare_subspaces(Judge& judge, const Model& tested, const Model& reference,
                       std::vector<Check>& checks) {
  // Vectors of nearly equal values may rotate freely, so the comparison stops at the last clear gap.
  Index count = tested.rank;
  while (count > 0 && !(allowed_sine(tested, reference, count) < 0.25)) --count;
  for (const auto& [name, vectors] : {std::pair{"term_subspace", &Model::term_topics},
                                      std::pair{"document_subspace", &Model::left_vectors}}) {
    checks.push_back(count == 0
                         ? Check{name, "the values are too close to define a subspace"}
                         : judged(name, fmt::format("sine of the largest angle, first {} vectors", count),
                                  judge.sine_between(tested.*vectors, reference.*vectors, count),
                                  allowed_sine(tested, reference, count)));
  }
}

/// The share of the reference's top terms that the closest tested topic lacks.
double missing_top_terms(const Model& tested, const Model& reference) {
  constexpr Index kTop = 10;
  const auto candidates = top_terms(tested, Pole::positive, kTop);
  double missing = 0;
  double total = 0;
  for (std::vector<WeightedTerm>& topic : top_terms(reference, Pole::positive, kTop + 1)) {
    // Rounding decides among terms that tie with the first one left out.
    const double cut = std::ssize(topic) > kTop ? 1.001 * topic.back().weight : 0;
    std::erase_if(topic, [cut](const WeightedTerm& entry) { return entry.weight <= cut; });
    Index best = 0;
    for (const std::vector<WeightedTerm>& candidate : candidates) {
      best = std::max<Index>(best, std::ranges::count_if(topic, [&](const WeightedTerm& wanted) {
                               return std::ranges::count(candidate, wanted.term, &WeightedTerm::term) > 0;
                             }));
    }
    missing += static_cast<double>(std::ssize(topic) - best);
    total += static_cast<double>(topic.size());
  }
  return total > 0 ? missing / total : 0;
}

}  // namespace

std::vector<Check> compare_svd(const HostMatrix& matrix, const Model& tested, const Model& reference) {
  Judge judge(matrix);
  std::vector<Check> checks{compare_values(tested, reference)};
  compare_subspaces(judge, tested, reference, checks);

  Triplets<double> triplets{{judge.load(tested.left_vectors), judge.load(tested.term_topics)},
                            tested.singular_values};
  for (double& value : triplets.values) value *= matrix.scale();
  const double skewness =
      std::max(judge.skewness(triplets.vectors.documents), judge.skewness(triplets.vectors.terms));
  const SvdResult<double> certified = certify(judge.x(), triplets, tested.tolerance);
  checks.push_back(judged("residuals", "largest, recomputed by the reference",
                          *std::ranges::max_element(certified.residuals), tested.tolerance));
  checks.push_back(
      judged("orthogonality", "largest error in U'U and V'V", skewness, 1024 * epsilon_of(tested)));
  return checks;
}

std::vector<Check> compare_nmf(const HostMatrix& matrix, const Model& tested, const Model& reference) {
  Judge judge(matrix);
  const double total = std::max(matrix.scaled_squared_norm(), std::numeric_limits<double>::min());
  const double loss = judge.squared_error(tested, matrix.scale());
  const double expected = judge.squared_error(reference, matrix.scale());
  const double reported = std::pow(tested.error * matrix.scale(), 2);
  const double explained = total - expected;
  // Rounding can steer the two fits to neighbouring minima, so these limits are looser than the SVD's.
  return {judged("nmf_loss", "difference, as a share of the explained part",
                 std::abs(loss - expected) / explained, 5e-3),
          judged("nmf_reported_loss", "difference from the recomputed loss, over |X|^2",
                 std::abs(reported - loss) / total, 1024 * epsilon_of(tested)),
          judged("nmf_top_terms", "share of the top 10 terms that differ",
                 missing_top_terms(tested, reference), 0.25)};
}

Verification verify(Device& device, const Dataset& data, SvdRequest request, const Monitor& monitor) {
  const std::unique_ptr<Device> reference = make_reference_device();
  SvdOptions& options = request.options;
  // The start is a block of the seed's Gaussian matrix, so the same start means the same width.
  if (options.block_width == 0)
    options.block_width = device.make_backend<float>()->lanczos_width(options.rank, data.matrix.is_dense());
  options.solver = SvdSolver::lanczos;
  request.keep_left_vectors = true;
  const Model tested = fit_svd(device, data, request, monitor);

  const Monitor progress_only = monitor.without_warnings();
  // The start also depends on the order of the terms, which only the host back ends change.
  const bool compact_terms = !device.is_accelerator();
  SvdRequest reference_request{options, Precision::float64, true, compact_terms};
  reference_request.options.rank = std::min({options.rank + 1, data.matrix.rows(), data.matrix.cols()});
  const Model expected = fit_svd(*reference, data, reference_request, progress_only);
  Verification result{device.name(), compare_svd(data.matrix, tested, expected)};
  if (data.matrix.has_negative()) {
    result.checks.push_back({"nmf_loss", "the matrix has negative values"});
    return result;
  }
  const NmfOptions nmf_options{.rank = options.rank, .seed = options.seed};
  const std::vector<Check> nmf_checks =
      compare_nmf(data.matrix, fit_nmf(device, data, {nmf_options, request.precision}, monitor),
                  fit_nmf(*reference, data, {nmf_options, Precision::float64, compact_terms}, progress_only));
  result.checks.insert(result.checks.end(), nmf_checks.begin(), nmf_checks.end());
  const auto tied = [&](double value, double next) {
    return next > 0 && value <= next * (1 + options.tolerance);
  };
  if (result.checks.back().verdict == Verdict::fail &&
      std::ranges::adjacent_find(expected.singular_values, tied) != expected.singular_values.end()) {
    result.checks.back() = {result.checks.back().name, "tied singular values allow other starts and topics"};
  }
  return result;
}

}  // namespace rankfold
