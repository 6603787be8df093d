#pragma once

#include <filesystem>

#include "base/monitor.hpp"
#include "base/string_list.hpp"

namespace rankfold {

/// A UTF-8 file with a term per line. Terms are trimmed, and blank lines at the end are dropped. Any other
/// blank line, or a term that comes twice, is an error.
StringList read_term_list(const std::filesystem::path& path, const Monitor& monitor);

}  // namespace rankfold
