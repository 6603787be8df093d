#pragma once

#include <filesystem>

#include "base/model.hpp"
#include "base/monitor.hpp"

namespace rankfold {

/// Throw now what saving to this path would throw for its name or its place, and leave nothing behind.
void check_matrix_path(const std::filesystem::path& path);
void check_model_path(const std::filesystem::path& path);

/// SciPy's .npz or Matrix Market's .mtx, by the extension. docs/formats.md describes both.
void save_matrix(const Dataset& dataset, const std::filesystem::path& path, const Monitor& monitor);

void save_model(const Model& model, const std::filesystem::path& path, const Monitor& monitor);

}  // namespace rankfold
