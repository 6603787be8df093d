// With no dataset, these only throw what saving to the path would throw for its name or its place.
#pragma once

#include <filesystem>

#include "base/dataset.hpp"
#include "base/monitor.hpp"

namespace rankfold {

/// A sparse matrix, as SciPy's .npz, Matrix Market's .mtx or a folder of shards. Every process of the group
/// calls it.
void save_matrix(const Dataset* dataset, const std::filesystem::path& path, const Group& group,
                 const Monitor& monitor);

/// A dense matrix of documents x topics, as .csv, .jsonl or .npy.
void save_weights(const Dataset* dataset, const std::filesystem::path& path, const Monitor& monitor);

}  // namespace rankfold
