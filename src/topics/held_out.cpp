#include "topics/held_out.hpp"

#include <cmath>

#include "base/small_algebra.hpp"

namespace rankfold {
namespace {

constexpr Index kLanes = 8;

/// An orthonormal basis Q of the topics, in rows padded to whole vectors, and the diagonal D of P = Q Qᵀ.
struct Projector {
  DenseMatrix<float> basis;
  std::vector<float> diagonal;
};

template <class T>
Projector projector_of(const DenseMatrix<T>& topics, const SmallMatrix& whitening) {
  constexpr Index kBand = 256;
  Projector p{{topics.rows(), round_up(whitening.cols(), kLanes)}, std::vector<float>(topics.rows())};
  parallel_for(divide_up(topics.rows(), kBand), [&](Index band) {
    const Index top = band * kBand;
    SmallMatrix rows(std::min(kBand, topics.rows() - top), topics.cols());
    std::copy_n(topics.row(top), rows.size(), rows.data());
    rows = rows * whitening;
    for (Index i = 0; i < rows.rows(); ++i) {
      float* row = p.basis.row(top + i);
      std::fill(std::copy_n(&rows(i, 0), rows.cols(), row), row + p.basis.cols(), 0.0F);
      p.diagonal[top + i] = std::inner_product(row, row + rows.cols(), row, 0.0F);
    }
  });
  return p;
}

/// ‖x‖² - ‖x - (P - D) x‖² = ‖Qᵀx‖² + 2 ⟨Qᵀx, QᵀD x⟩ - 2 xᵀD x - ‖D x‖², which needs the stored entries only.
double predicted_in_row(const Projector& p, const CsrView<float>& x, Index row) {
  double gain = 0;
  for_each_in_row(x, row, [&](Index col, double value) {
    gain -= value * value * p.diagonal[col] * (2 + p.diagonal[col]);
  });
  for (Index first = 0; first < p.basis.cols(); first += kLanes) {
    std::array<float, kLanes> plain{};
    std::array<float, kLanes> weighted{};
    for_each_in_row(x, row, [&](Index col, float value) {
      const float* q = p.basis.row(col) + first;
      const float own = value * p.diagonal[col];
#pragma omp simd
      for (Index lane = 0; lane < kLanes; ++lane) {
        plain[lane] += value * q[lane];
        weighted[lane] += own * q[lane];
      }
    });
    for (Index lane = 0; lane < kLanes; ++lane) gain += plain[lane] * (plain[lane] + 2.0 * weighted[lane]);
  }
  return gain;
}

}  // namespace

SmallMatrix whitening_of(const SmallMatrix& products) {
  const SymmetricEigen eigen = lapack::symmetric_eigen(products);
  SmallMatrix columns = eigen.vectors.leading_columns(products.cols() - eigen.count_below(1e-8));
  for (Index j = 0; j < columns.cols(); ++j) columns.scale_column(j, 1 / std::sqrt(eigen.values[j]));
  return columns;
}

double predicted_energy(const AnyDenseMatrix& term_topics, const SmallMatrix& whitening,
                        const CsrView<float>& documents) {
  if (whitening.cols() == 0) return 0;
  const Projector p =
      std::visit([&](const auto& topics) { return projector_of(topics, whitening); }, term_topics);
  std::vector<double> gains(documents.rows);
  parallel_rows(documents, [&](Range rows) {
    for (Index row = rows.begin; row < rows.end; ++row) gains[row] = predicted_in_row(p, documents, row);
  });
  return std::accumulate(gains.begin(), gains.end(), 0.0);
}

}  // namespace rankfold
