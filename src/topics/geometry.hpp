// The lengths of topics, and the angles between them.
#pragma once

#include <vector>

#include "base/model.hpp"

namespace rankfold {

/// The 2-norms of each factor's columns. Their product is the size of a topic's part of the fit.
struct TopicLengths {
  std::vector<double> documents;
  std::vector<double> terms;
};

/// Worked out once for a model.
const TopicLengths& topic_lengths(const Model& model);

/// leftᵀ · right, for the first `count` columns of each. With `of_roots`, each entry is first replaced by the
/// root of its magnitude, which gives weak terms a say.
SmallMatrix column_products(const AnyDenseMatrix& left, const AnyDenseMatrix& right, Index count,
                            bool of_roots = false);

/// From a factor's products with itself. It is zero for an empty column.
SmallMatrix to_cosines(SmallMatrix products);

inline double entry_of(const AnyDenseMatrix& factor, Index row, Index topic) {
  return std::visit([&](const auto& typed) -> double { return typed(row, topic); }, factor);
}

}  // namespace rankfold
