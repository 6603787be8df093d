#pragma once

#include <filesystem>

#include "base/image.hpp"
#include "io/output_file.hpp"

namespace rankfold {

/// A PNG or JPEG picture, upright as a viewer shows it.
Image read_image(const std::filesystem::path& path, const Monitor& monitor);

void write_png(const Image& image, OutputFile& file);

}  // namespace rankfold
