#include "solvers/triplets.hpp"

#include <cmath>

#include "solvers/orthonormalize.hpp"

namespace rankfold {
namespace {

/// max(‖X v - σ u‖, ‖Xᵀ u - σ v‖) for each triplet.
template <class T>
std::vector<double> absolute_residuals(const Operator<T>& x, const Triplets<T>& triplets) {
  std::vector<double> residuals(triplets.values.size());
  for (const Side side : kSides) {
    const std::vector<double> squares =
        x.squared_residuals(side, triplets.vectors[opposite(side)], triplets.vectors[side],
                            {triplets.values, std::vector<double>(residuals.size())});
    for (Index i = 0; i < std::ssize(residuals); ++i) {
      if (!std::isfinite(squares[i]))
        throw Error(ErrorKind::internal, "the SVD gave values that are not finite");
      residuals[i] = std::max(residuals[i], std::sqrt(squares[i]));
    }
  }
  return residuals;
}

}  // namespace

template <class T>
double noise_level(const Operator<T>& x, double largest_value) {
  return kEpsilon<T> * std::max(largest_value, x.hidden_norm()) *
         std::max(32.0, 4 * std::sqrt(x.shape().longer()));
}

template <class T>
Triplets<T> extract_triplets(Backend<T>& backend, const Operator<T>& x, Side side, const Block<T>& basis,
                             Index rank, RandomStream& random) {
  orthonormalize<T>(backend, {}, basis, random);
  const Block<T> image = allocate(backend, x.shape(), opposite(side), basis.cols);
  x.apply(opposite(side), basis, image);
  // image = Q R and R = L Σ Mᵀ, so that X or Xᵀ maps (basis M) to (Q L) Σ.
  const DeferredQr qr = deferred_qr<T>(backend, image, random);
  const SmallSvd small = backend.svd(qr.remainder);

  Triplets<T> result{{}, small.values};
  result.vectors[side] = basis;
  result.vectors[opposite(side)] = image;
  result.keep_leading(rank);
  backend.combine(basis, small.right.leading_columns(rank), result.vectors[side], Write::replace);
  backend.combine(image, qr.pending * small.left.leading_columns(rank), result.vectors[opposite(side)],
                  Write::replace);
  return result;
}

template <class T>
SvdResult<T> certify(const Operator<T>& x, Triplets<T> triplets, double tolerance) {
  std::vector<double> residuals = absolute_residuals(x, triplets);
  std::vector<double>& values = triplets.values;
  const double largest = std::max(values.front(), x.hidden_norm());
  // Rounding the matrix to T moves each value by about epsilon · σ₁, which no residual shows.
  const bool limited_by_precision = kEpsilon<T> * largest > 3e-5 * values.back();

  const double noise = noise_level(x, largest);
  bool negligible = false;
  for (Index i = 0; i < std::ssize(values) && largest > 0; ++i) {
    // Centring cancels digits before the residual sees them, so there a small residual proves nothing.
    const bool certain = residuals[i] < tolerance * values[i] && values[i] > noise_level(x, 0);
    negligible = negligible || (values[i] <= noise && !certain);
    residuals[i] = negligible ? (residuals[i] + values[i]) / largest : residuals[i] / values[i];
    if (negligible) values[i] = 0;
  }
  const bool converged = *std::ranges::max_element(residuals) <= tolerance;
  return {std::move(triplets), std::move(residuals), 0, converged, limited_by_precision};
}

template double noise_level(const Operator<float>&, double);
template double noise_level(const Operator<double>&, double);
template Triplets<float> extract_triplets(Backend<float>&, const Operator<float>&, Side, const Block<float>&,
                                          Index, RandomStream&);
template Triplets<double> extract_triplets(Backend<double>&, const Operator<double>&, Side,
                                           const Block<double>&, Index, RandomStream&);
template SvdResult<float> certify(const Operator<float>&, Triplets<float>, double);
template SvdResult<double> certify(const Operator<double>&, Triplets<double>, double);

}  // namespace rankfold
