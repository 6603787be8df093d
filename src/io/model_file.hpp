#pragma once

#include <filesystem>

#include "base/model.hpp"
#include "base/monitor.hpp"

namespace rankfold {

/// With no model, it only throws what saving to this path would throw for its name or its place. A
/// `coherence` takes the place of the model's own.
void save_model(const Model* model, const std::filesystem::path& path, const Monitor& monitor,
                const std::vector<double>& coherence = {});

Model load_model(const std::filesystem::path& path, const Monitor& monitor);

}  // namespace rankfold
