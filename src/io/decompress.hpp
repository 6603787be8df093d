#pragma once

#include <optional>

#include "io/file_bytes.hpp"

namespace rankfold {

/// Undoes gzip, bzip2, xz or zstd, and verifies the checksums. Nothing for other bytes.
std::optional<FileBytes> decompress(std::string_view input, const std::string& name, const Monitor& monitor);

}  // namespace rankfold
