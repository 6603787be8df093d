#pragma once

#include "base/model.hpp"

namespace rankfold {

/// A row of two coordinates for each of the first `count` topics, such that those with like terms lie close.
SmallMatrix map_topics(const Model& model, Index count);

}  // namespace rankfold
