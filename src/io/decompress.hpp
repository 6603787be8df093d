#pragma once

#include "io/file_bytes.hpp"

namespace rankfold {

/// Undoes gzip, bzip2, xz or zstd, and verifies the checksums. Other bytes pass through.
FileBytes decompress(FileBytes stored, const std::string& name, const Monitor& monitor);

}  // namespace rankfold
