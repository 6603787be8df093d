#pragma once

#include <filesystem>
#include <string>

#include "io/corpus_reader.hpp"

namespace rankfold {

/// A document for each file under the folder, in the byte order of their paths, which are their ids. Hidden
/// files and folders are skipped. So are binary files, with a warning.
void read_folder(const std::filesystem::path& folder, const std::string& encoding, const Batches& batches,
                 const Monitor& monitor);

}  // namespace rankfold
