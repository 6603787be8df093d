#pragma once

#include <filesystem>
#include <string>

#include "base/corpus.hpp"
#include "base/monitor.hpp"

namespace rankfold {

/// A document for each file under the folder, in the byte order of their paths, which are their ids. Hidden
/// files and folders are skipped. So are binary files, with a warning.
Corpus read_folder(const std::filesystem::path& folder, const std::string& encoding, const Monitor& monitor);

}  // namespace rankfold
