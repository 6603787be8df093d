#pragma once

#include <vector>

#include "base/model.hpp"

namespace rankfold {

struct TopicVariance {
  /// Of each topic's weights over the documents.
  std::vector<double> variances;
  /// The same over the sum of the terms' variances, or zero if that is zero.
  std::vector<double> shares;
};

/// `matrix` is what the model was fitted on.
TopicVariance topic_variance(const Model& model, const HostMatrix& matrix);

}  // namespace rankfold
