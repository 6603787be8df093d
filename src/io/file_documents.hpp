#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/corpus.hpp"
#include "io/file_bytes.hpp"

namespace rankfold {

/// A document for each of the `files` of a folder or an archive, whose paths are the ids. `stored_bytes(i)`
/// gives file i, on any thread. Binary files are skipped, with a warning.
Corpus documents_from_files(const std::string& container, const std::vector<std::string>& files,
                            const std::function<HeldBytes(Index)>& stored_bytes, const std::string& encoding,
                            const Monitor& monitor);

/// The path of a file inside a folder or an archive.
std::string path_inside(const std::string& container, const std::string& file);

}  // namespace rankfold
