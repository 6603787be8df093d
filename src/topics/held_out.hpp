#pragma once

#include "base/dense_matrix.hpp"

namespace rankfold {

/// Columns that make term_topics orthonormal, from its products with itself. Dependent topics give fewer.
SmallMatrix whitening_of(const SmallMatrix& products);

/// How much of the squared norm of new documents the topics predict. Each entry is predicted from the
/// document's other terms alone, so a topic that fits only noise, or a single term, gains nothing.
double predicted_energy(const AnyDenseMatrix& term_topics, const SmallMatrix& whitening,
                        const CsrView<float>& documents);

}  // namespace rankfold
