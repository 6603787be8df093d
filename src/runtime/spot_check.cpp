#include "runtime/spot_check.hpp"

#include <fmt/core.h>

#include <cmath>
#include <limits>
#include <numeric>
#include <random>
#include <set>

#include "operators/blocks.hpp"

namespace rankfold {
namespace {

constexpr Index kUniformSamples = 256;
/// Drawn by entry, so that long rows, which take other paths through the kernels, are among them.
constexpr Index kHeavySamples = 8;

/// A row of X or of Xᵀ.
struct Line {
  Index index = 0;
  std::vector<std::pair<Index, double>> entries;
};

/// Every process has the same terms, and documents of its own, which count from its first.
std::vector<Index> choose_lines(const HostMatrix& x, Side side) {
  std::mt19937_64 random(shape_of(x).size(side));
  std::vector<Index> places(std::min(kHeavySamples, x.nonzeros()));
  for (Index& place : places) place = static_cast<Index>(random() % x.nonzeros());
  const Range own = side == Side::documents ? x.own_rows() : Range{0, x.cols()};
  std::set<Index> chosen{0, own.size() - 1};
  for (const MatrixEntry& entry : x.entries_at(places))
    chosen.insert((side == Side::documents ? entry.row : entry.col) - own.begin);
  std::erase_if(chosen, [&](Index line) { return line < 0 || line >= own.size(); });
  while (std::ssize(chosen) < std::min(own.size(), kUniformSamples + kHeavySamples))
    chosen.insert(static_cast<Index>(random() % own.size()));
  return {chosen.begin(), chosen.end()};
}

std::vector<Line> sample_lines(const HostMatrix& x, double scale, Side side) {
  const bool of_rows = side == Side::documents;
  const std::vector<Index> chosen = choose_lines(x, side);
  std::vector<Line> lines(chosen.size());
  std::vector<std::int16_t> slots(chosen.empty() ? 0 : chosen.back() + 1);
  for (Index slot = 0; slot < std::ssize(lines); ++slot)
    slots[lines[slot].index = chosen[slot]] = static_cast<std::int16_t>(slot);
  for (const MatrixEntry& entry : x.entries_in(of_rows ? Axis::rows : Axis::columns, chosen)) {
    lines[slots[of_rows ? entry.row : entry.col]].entries.emplace_back(of_rows ? entry.col : entry.row,
                                                                       scale * entry.value);
  }
  return lines;
}

/// The relative error that a device may fairly make in a sum of `count` terms.
template <class T>
double rounding_allowance(Index count) {
  return std::max(std::sqrt(kEpsilon<T>), kEpsilon<T> * static_cast<double>(count));
}

/// What underflow may lose, when the matrix has been scaled to values near 1.
template <class T>
double underflow_allowance() {
  return std::sqrt(std::numeric_limits<T>::min());
}

/// One sampled row of X · factor or Xᵀ · factor.
struct Product {
  Index index = 0;
  std::vector<double> values;
  std::vector<double> allowances;
};

/// With `kl`, each entry is divided by its fitted value.
template <class T>
std::vector<Product> sample_products(const SpotCheck<T>& check, Side side, bool kl = false) {
  const DenseMatrix<T>& factor = check.factors[opposite(side)];
  const std::vector<Line> lines = sample_lines(check.matrix, check.scale, side);
  std::vector<Product> products(lines.size());
  parallel_for(std::ssize(lines), [&](Index i) {
    Product product{lines[i].index, std::vector<double>(factor.cols()), std::vector<double>(factor.cols())};
    for (auto [index, value] : lines[i].entries) {
      if (kl) {
        const double fitted = std::inner_product(factor.row(index), factor.row(index + 1),
                                                 check.factors[side].row(product.index), 0.0);
        value = std::clamp<double>(value / (fitted + kLeastDivisor<T>), kLeastDivisor<T>, kLargestRatio<T>);
      }
      for (Index j = 0; j < factor.cols(); ++j) {
        product.values[j] += value * factor(index, j);
        product.allowances[j] += std::abs(value * factor(index, j));
      }
    }
    for (double& allowance : product.allowances) {
      allowance = allowance * rounding_allowance<T>(std::ssize(lines[i].entries)) + underflow_allowance<T>();
    }
    products[i] = std::move(product);
  });
  drop_pages(bytes_of(check.factors.documents.data(), check.factors.documents.size()));
  for (Product& product : side == Side::terms ? products : std::span<Product>()) {
    check.matrix.group().sum(product.values);
    check.matrix.group().sum(product.allowances);
  }
  return products;
}

/// `topic` is negative if the check is not about one.
void require_within(double difference, double allowance, const char* what, Index topic) {
  if (std::abs(difference) <= allowance) return;
  throw Error(ErrorKind::device_failure,
              fmt::format("the GPU's result failed its check on the host: {}{} is off by {:.3g}, where "
                          "{:.3g} is allowed; --device cpu avoids the GPU",
                          what, topic >= 0 ? fmt::format(" of topic {}", topic + 1) : "",
                          std::abs(difference), allowance));
}

/// Compares the row sums of the Gram matrix, which cost one pass where the whole would cost k.
template <class T>
void check_gram(const SmallMatrix& gram, const DenseMatrix<T>& factor, const Group& holders) {
  const Index rank = factor.cols();
  const Index tasks = task_count(factor.size(), kElementGrain);
  std::vector<std::vector<double>> parts(tasks);
  parallel_for(tasks, [&](Index task) {
    std::vector<double> sums(rank);
    const Range rows = even_share(factor.rows(), task, tasks);
    for (Index i = rows.begin; i < rows.end; ++i) {
      const double total = std::accumulate(factor.row(i), factor.row(i) + rank, 0.0);
      for (Index j = 0; j < rank; ++j) sums[j] += total * factor(i, j);
    }
    parts[task] = std::move(sums);
  });
  for (Index j = 0; j < rank; ++j) {
    double expected = 0;
    for (const std::vector<double>& part : parts) expected += part[j];
    expected = holders.total(expected);
    const double found = std::accumulate(gram.data() + j * rank, gram.data() + (j + 1) * rank, 0.0);
    require_within(found - expected, rounding_allowance<T>(0) * expected + underflow_allowance<T>(),
                   "the Gram matrix", j);
  }
}

/// Each coordinate of `after` must follow from the earlier ones of `after` and the later ones of `before`.
template <class T>
void check_sweep(const Product& product, const SmallMatrix& gram, const std::vector<T>& step_sizes,
                 const T* before, const T* after) {
  const Index rank = gram.rows();
  for (Index j = 0; j < rank; ++j) {
    double fitted = 0;
    double magnitude = 0;
    for (Index l = 0; l < rank; ++l) {
      fitted += gram(j, l) * (l < j ? after[l] : before[l]);
      magnitude += gram(j, l) * std::max(after[l], before[l]);
    }
    const double expected = std::max(0.0, before[j] + step_sizes[j] * (product.values[j] - fitted));
    require_within(after[j] - expected,
                   step_sizes[j] * (product.allowances[j] + rounding_allowance<T>(rank) * magnitude),
                   "an update", j);
  }
}

template <class T>
void check_multiplication(const Product& product, const FactorStep<T>& step, const T* before,
                          const T* after) {
  for (Index j = 0; j < step.gram.rows(); ++j) {
    const double divisor = std::inner_product(before, before + step.gram.rows(),
                                              step.gram.data() + j * step.gram.rows(), step.linear[j]);
    require_within(after[j] - before[j] * product.values[j] / divisor,
                   2 * before[j] * product.allowances[j] / divisor + underflow_allowance<T>(), "an update",
                   j);
  }
}

}  // namespace

template <class T>
void SpotCheck<T>::projections(const std::vector<double>& means) const {
  const Index rank = factors.terms.cols();
  std::vector<double> shifts(rank);
  // The device takes out the mean of X · v, whose rounding goes with the size of a typical row.
  std::vector<double> magnitudes(
      rank, means.empty() ? 0
                          : std::sqrt(matrix.scaled_squared_norm() / static_cast<double>(matrix.rows())) *
                                scale / matrix.scale());
  for (Index term = 0; term < std::ssize(means); ++term) {
    for (Index j = 0; j < rank; ++j) shifts[j] += means[term] * factors.terms(term, j);
    for (Index j = 0; j < rank; ++j) magnitudes[j] += std::abs(means[term] * factors.terms(term, j));
  }
  for (const Product& product : sample_products(*this, Side::documents)) {
    for (Index j = 0; j < rank; ++j) {
      require_within(factors.documents(product.index, j) + shifts[j] - product.values[j],
                     product.allowances[j] + rounding_allowance<T>(0) * magnitudes[j], "a document's weight",
                     j);
    }
  }
}

template <class T>
void SpotCheck<T>::residuals(const std::vector<double>& values, const std::vector<double>& claimed) const {
  const std::vector<Product> products = sample_products(*this, Side::terms);
  for (Index j = 0; j < std::ssize(values); ++j) {
    double squares = 0;
    for (const Product& product : products) {
      squares += std::pow(product.values[j] - values[j] * values[j] * factors.terms(product.index, j), 2);
    }
    // With X v = σ u + r and Xᵀ u = σ v + s, this is a part of σ s + Xᵀ r, and of Xᵀ times the rounding in X
    // v.
    const double residual = claimed[j] * (values[j] > 0 ? values[j] : values.front());
    const double rounding = rounding_allowance<T>(0) * values.front() * values[j] +
                            64 * kEpsilon<T> * matrix.scaled_squared_norm();
    require_within(std::sqrt(squares), residual * (values[j] + values.front()) + rounding, "the residual", j);
  }
}

template <class T>
void SpotCheck<T>::update(Side side, UpdateRule rule, Backend<T>& backend, const StoredOperator<T>& x,
                          const PerSide<Block<T>>& on_device) const {
  const Block<T>& fixed = on_device[opposite(side)];
  const Index rank = fixed.cols;
  const bool is_kl = rule == UpdateRule::multiplicative_kl;
  // Any positive linear term keeps the multiplicative rules' divisors away from zero.
  FactorStep<T> step{rule, fixed, is_kl ? SmallMatrix(rank, rank) : backend.gram(fixed, fixed),
                     std::vector<double>(rank, rule == UpdateRule::hals ? 0 : 1)};
  if (!is_kl) check_gram(step.gram, factors[opposite(side)], side == Side::terms ? matrix.group() : *alone());

  const Block<T> swept = copy_of(backend, on_device[side]);
  step.plain = step.ahead = swept;
  x.update(side, step);
  const std::vector<T> step_sizes = step.step_sizes();
  std::vector<T> after(rank);
  for (const Product& product : sample_products(*this, side, is_kl)) {
    backend.download(swept.row_range({product.index, product.index + 1}), after.data());
    const T* before = factors[side].row(product.index);
    rule == UpdateRule::hals ? check_sweep(product, step.gram, step_sizes, before, after.data())
                             : check_multiplication(product, step, before, after.data());
  }
}

template struct SpotCheck<float>;
template struct SpotCheck<double>;

void check_spectrum(const std::vector<double>& values, double squared_norm, double stored_squared_norm) {
  require_within(std::inner_product(values.begin(), values.end(), values.begin(), -squared_norm),
                 rounding_allowance<double>(0) * stored_squared_norm, "the sum of squared values", -1);
}

}  // namespace rankfold
