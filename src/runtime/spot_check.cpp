#include "runtime/spot_check.hpp"

#include <fmt/core.h>

#include <cmath>
#include <limits>
#include <numeric>
#include <random>
#include <set>

#include "base/parallel.hpp"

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

template <class Value>
std::set<Index> choose_lines(const CsrView<Value>& x, Side side) {
  const Index size = side == Side::documents ? x.rows : x.cols;
  std::mt19937_64 random(size);
  std::set<Index> chosen{0, size - 1};
  while (std::ssize(chosen) < std::min(size, kUniformSamples))
    chosen.insert(static_cast<Index>(random() % size));
  for (Index i = 0; i < std::min(kHeavySamples, x.nonzeros()); ++i) {
    const auto entry = static_cast<Index>(random() % x.nonzeros());
    const Index row = std::upper_bound(x.offsets, x.offsets + x.rows, entry) - x.offsets - 1;
    chosen.insert(side == Side::documents ? row : x.columns[entry]);
  }
  return chosen;
}

template <class Value>
std::vector<Line> sample_lines(const CsrView<Value>& x, double scale, Side side) {
  std::vector<Line> lines;
  for (const Index index : choose_lines(x, side)) lines.push_back({index, {}});
  if (side == Side::documents) {
    for (Line& line : lines) {
      for (Index at = x.offsets[line.index]; at < x.offsets[line.index + 1]; ++at) {
        line.entries.emplace_back(x.columns[at], scale * x.values[at]);
      }
    }
    return lines;
  }
  std::vector<std::int16_t> slots(x.cols, -1);
  for (Index slot = 0; slot < std::ssize(lines); ++slot)
    slots[lines[slot].index] = static_cast<std::int16_t>(slot);
  const Index tasks = task_count(x.nonzeros(), kElementGrain);
  std::vector<std::vector<Line>> parts(tasks, lines);
  parallel_for(tasks, [&](Index task) {
    const Range rows = weighted_share(x.row_offsets(), 1, task, tasks);
    for (Index row = rows.begin; row < rows.end; ++row) {
      for (Index at = x.offsets[row]; at < x.offsets[row + 1]; ++at) {
        if (const Index slot = slots[x.columns[at]]; slot >= 0) {
          parts[task][slot].entries.emplace_back(row, scale * x.values[at]);
        }
      }
    }
  });
  parallel_for(std::ssize(lines), [&](Index slot) {
    for (const std::vector<Line>& part : parts) {
      lines[slot].entries.insert(lines[slot].entries.end(), part[slot].entries.begin(),
                                 part[slot].entries.end());
    }
  });
  return lines;
}

/// The relative error that a device may fairly make in a sum of `count` terms.
template <class T>
double rounding_allowance(Index count) {
  constexpr double kEpsilon = std::numeric_limits<T>::epsilon();
  return std::max(std::sqrt(kEpsilon), kEpsilon * static_cast<double>(count));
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

template <class T>
std::vector<Product> sample_products(const SparseMatrix& matrix, Side side, const DenseMatrix<T>& factor) {
  const std::vector<Line> lines =
      std::visit([&](const auto& x) { return sample_lines(x, matrix.scale(), side); }, matrix.view());
  std::vector<Product> products(lines.size());
  parallel_for(std::ssize(lines), [&](Index i) {
    Product product{lines[i].index, std::vector<double>(factor.cols()), std::vector<double>(factor.cols())};
    for (const auto& [index, value] : lines[i].entries) {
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
  return products;
}

void require_within(double difference, double allowance, const char* what, Index topic) {
  if (std::abs(difference) <= allowance) return;
  throw Error(
      ErrorKind::device_failure,
      fmt::format("the GPU's result failed its check on the host: {} of topic {} is off by {:.3g}, where "
                  "{:.3g} is allowed; --device cpu avoids the GPU",
                  what, topic + 1, std::abs(difference), allowance));
}

/// Compares the row sums of the Gram matrix, which cost one pass where the whole would cost k.
template <class T>
void check_gram(const SmallMatrix& gram, const DenseMatrix<T>& factor) {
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

}  // namespace

template <class T>
void spot_check_svd(const SparseMatrix& matrix, const PerSide<DenseMatrix<T>>& factors,
                    const std::vector<double>& values, const std::vector<double>& residuals) {
  const Index rank = std::ssize(values);
  for (const Product& product : sample_products(matrix, Side::documents, factors.terms)) {
    for (Index j = 0; j < rank; ++j) {
      require_within(factors.documents(product.index, j) - product.values[j], product.allowances[j],
                     "a document's weight", j);
    }
  }
  const std::vector<Product> products = sample_products(matrix, Side::terms, factors.documents);
  for (Index j = 0; j < rank; ++j) {
    double squares = 0;
    for (const Product& product : products) {
      squares += std::pow(product.values[j] - values[j] * values[j] * factors.terms(product.index, j), 2);
    }
    // With X v = σ u + r and Xᵀ u = σ v + s, this is a part of σ s + Xᵀ r, and of Xᵀ times the rounding in X
    // v.
    const double residual = residuals[j] * (values[j] > 0 ? values[j] : values.front());
    const double rounding = rounding_allowance<T>(0) * values.front() * values[j] +
                            64 * std::numeric_limits<T>::epsilon() * matrix.scaled_squared_norm();
    require_within(std::sqrt(squares), residual * (values[j] + values.front()) + rounding, "the residual", j);
  }
}

template <class T>
void spot_check_nmf(const SparseMatrix& matrix, const PerSide<DenseMatrix<T>>& factors, Backend<T>& backend,
                    const Operator<T>& x, const PerSide<Block<T>>& on_device) {
  for (const Side side : {Side::documents, Side::terms}) {
    const Block<T>& fixed = on_device[opposite(side)];
    const SmallMatrix gram = backend.gram(fixed, fixed);
    check_gram(gram, factors[opposite(side)]);

    const Block<T> swept = backend.allocate(on_device[side].rows, fixed.cols);
    backend.copy(on_device[side], swept);
    x.visit_shards(side, [&](const SparseRows<T>& shard, Range rows) {
      backend.hals_update(shard, {fixed, gram, swept.row_range(rows), swept.row_range(rows), 0, 1});
    });
    const std::vector<T> step_sizes = coordinate_step_sizes<T>(gram);
    std::vector<T> after(fixed.cols);
    for (const Product& product : sample_products(matrix, side, factors[opposite(side)])) {
      backend.download(swept.row_range({product.index, product.index + 1}), after.data());
      check_sweep(product, gram, step_sizes, factors[side].row(product.index), after.data());
    }
  }
}

template void spot_check_svd(const SparseMatrix&, const PerSide<DenseMatrix<float>>&,
                             const std::vector<double>&, const std::vector<double>&);
template void spot_check_svd(const SparseMatrix&, const PerSide<DenseMatrix<double>>&,
                             const std::vector<double>&, const std::vector<double>&);
template void spot_check_nmf(const SparseMatrix&, const PerSide<DenseMatrix<float>>&, Backend<float>&,
                             const Operator<float>&, const PerSide<Block<float>>&);
template void spot_check_nmf(const SparseMatrix&, const PerSide<DenseMatrix<double>>&, Backend<double>&,
                             const Operator<double>&, const PerSide<Block<double>>&);

}  // namespace rankfold
