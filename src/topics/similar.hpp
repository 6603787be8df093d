// Exact search by cosine in topic space.
#pragma once

#include <span>
#include <vector>

#include "base/model.hpp"

namespace rankfold {

struct Neighbor {
  Index place = 0;
  double cosine = 0;
};

// Each gives up to `count`, nearest first, and the earlier among equals. A row without any topic has no
// direction, so it is never found, and it is an error to start from one.

/// `weights` has a value for each topic.
std::vector<Neighbor> documents_near(const Model& model, std::span<const double> weights, Index count);
std::vector<Neighbor> documents_near(const Model& model, Index row, Index count);

/// A term's weight in each topic counts by the length of that topic's document weights, which for the SVD is
/// σ. Only the `among` longest such rows are searched, or all with 0, and the longer comes first among
/// equals.
std::vector<Neighbor> terms_near(const Model& model, Index column, Index count, Index among);

/// Each term's length in that space, over the longest topic's.
std::vector<double> term_strengths(const Model& model);

/// The columns of the `count` greatest strengths, in descending order.
std::vector<Index> strongest_terms(const std::vector<double>& strengths, Index count);

}  // namespace rankfold
