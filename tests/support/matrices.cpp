#include "support/matrices.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

namespace rankfold::test {
namespace {

SmallMatrix random_orthonormal(Index rows, Index cols, unsigned seed) {
  SmallMatrix by_columns = random_matrix(cols, rows, seed);
  lapack::householder_qr(by_columns.data(), rows, cols);
  return by_columns.transposed();
}

std::vector<Index> permutation(Index size, std::mt19937& random) {
  std::vector<Index> order(size);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, random);
  return order;
}

}  // namespace

SmallMatrix from_rows(const std::vector<std::vector<double>>& rows) {
  SmallMatrix matrix(std::ssize(rows), std::ssize(rows.front()));
  for (Index i = 0; i < matrix.rows(); ++i) std::ranges::copy(rows[i], &matrix(i, 0));
  return matrix;
}

SmallMatrix filled(Index rows, Index cols, double value) {
  SmallMatrix matrix(rows, cols);
  std::fill_n(matrix.data(), matrix.size(), value);
  return matrix;
}

SmallMatrix random_matrix(Index rows, Index cols, unsigned seed, double lowest) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<float> uniform(static_cast<float>(lowest), 1);
  SmallMatrix matrix(rows, cols);
  std::generate_n(matrix.data(), matrix.size(), [&] { return uniform(random); });
  return matrix;
}

SmallMatrix text_like(Index rows, Index cols, double density, unsigned seed) {
  const SmallMatrix chances = random_matrix(rows, cols, seed + 1000, 0);
  SmallMatrix matrix = random_matrix(rows, cols, seed, 0.1);
  for (Index j = 0; j < cols; ++j) {
    const double share = 0.5 * density * std::sqrt(static_cast<double>(cols) / static_cast<double>(j + 1));
    for (Index i = 0; i < rows; ++i) matrix(i, j) *= chances(i, j) < share ? 1 : 0;
  }
  return matrix;
}

SmallMatrix with_spectrum(Index rows, Index cols, const std::vector<double>& values, unsigned seed) {
  return random_orthonormal(rows, std::ssize(values), seed) * SmallMatrix::diagonal(values) *
         random_orthonormal(cols, std::ssize(values), seed + 1000).transposed();
}

std::vector<double> power_law(Index count, double exponent) {
  std::vector<double> values(count);
  for (Index i = 0; i < count; ++i) values[i] = std::pow(i + 1, exponent);
  return values;
}

Entries direct_sum(const std::vector<SmallMatrix>& blocks) {
  Entries sum;
  for (const SmallMatrix& block : blocks) {
    for (Index i = 0; i < block.rows(); ++i) {
      for (Index j = 0; j < block.cols(); ++j) {
        if (block(i, j) != 0) sum.list.push_back({sum.rows + i, sum.cols + j, block(i, j)});
      }
    }
    sum.rows += block.rows();
    sum.cols += block.cols();
  }
  return sum;
}

Entries shuffled(Entries matrix, unsigned seed) {
  std::mt19937 random(seed);
  const std::vector<Index> rows = permutation(matrix.rows, random);
  const std::vector<Index> cols = permutation(matrix.cols, random);
  for (Entry& entry : matrix.list) entry = {rows[entry.row], cols[entry.col], entry.value};
  return matrix;
}

Entries shuffled_diagonal(const std::vector<double>& values, Index cols, unsigned seed) {
  Entries matrix{std::ssize(values), cols, {}};
  for (Index i = 0; i < matrix.rows; ++i) matrix.list.push_back({i, i, values[i]});
  return shuffled(std::move(matrix), seed);
}

Dataset to_dataset(Entries matrix) {
  std::ranges::stable_sort(matrix.list, {}, &Entry::row);
  Csr<double> csr(matrix.rows, matrix.cols, std::ssize(matrix.list));
  std::fill(csr.offsets.begin(), csr.offsets.end(), 0);
  for (Index at = 0; at < std::ssize(matrix.list); ++at) {
    ++csr.offsets[matrix.list[at].row + 1];
    csr.columns[at] = static_cast<ColumnIndex>(matrix.list[at].col);
    csr.values[at] = matrix.list[at].value;
  }
  std::partial_sum(csr.offsets.begin(), csr.offsets.end(), csr.offsets.begin());
  return {HostMatrix(std::move(csr))};
}

Dataset to_dataset(const SmallMatrix& matrix) { return to_dataset(direct_sum({matrix})); }

Dataset to_dense_dataset(const SmallMatrix& matrix) {
  DenseMatrix<double> dense(matrix.rows(), matrix.cols());
  std::copy_n(matrix.data(), matrix.size(), dense.data());
  return {HostMatrix(std::move(dense))};
}

std::vector<double> singular_values(const SmallMatrix& matrix) {
  SmallMatrix by_columns = matrix.rows() <= matrix.cols() ? matrix : matrix.transposed();
  return lapack::square_svd(lapack::householder_qr(by_columns.data(), by_columns.cols(), by_columns.rows()))
      .values;
}

double relative_difference(const SmallMatrix& actual, const SmallMatrix& expected) {
  if (actual.rows() != expected.rows() || actual.cols() != expected.cols()) return NAN;
  double difference = 0;
  double magnitude = 0;
  for (Index i = 0; i < expected.size(); ++i) {
    if (std::isnan(actual.data()[i])) return NAN;
    difference = std::max(difference, std::abs(actual.data()[i] - expected.data()[i]));
    magnitude = std::max(magnitude, std::abs(expected.data()[i]));
  }
  return magnitude > 0 ? difference / magnitude : difference;
}

double skewness(const SmallMatrix& vectors) {
  return relative_difference(vectors.transposed() * vectors, SmallMatrix::identity(vectors.cols()));
}

}  // namespace rankfold::test
