#pragma once

#include <filesystem>
#include <string>

#include "base/corpus.hpp"
#include "base/monitor.hpp"

namespace rankfold {

/// What read_folder gives for the folder of which this tar or zip archive was made.
Corpus read_archive(const std::filesystem::path& path, const std::string& encoding, const Monitor& monitor);

}  // namespace rankfold
