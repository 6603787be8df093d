#pragma once

#include <filesystem>
#include <string>

#include "base/dataset.hpp"
#include "base/monitor.hpp"

namespace rankfold {

struct MatrixReadOptions {
  /// Such as "mtx", or empty to go by the name.
  std::string format;
  /// A file with a term per line, or empty for the one beside the matrix, if there is one.
  std::string vocabulary;
  /// Whether the file's rows are terms.
  bool transpose = false;
  /// Each process gets a share of the documents.
  std::shared_ptr<const Group> group = alone();
};

/// Whether the format or, without one, the name is that of a matrix and not of text.
bool names_matrix(const std::filesystem::path& path, const std::string& format);

/// Matrix Market, UCI bag-of-words, SVMlight, a dense .npy, a sparse .npz as SciPy or rankfold saves it,
/// or a folder of shards.
Dataset read_matrix(const std::filesystem::path& path, const MatrixReadOptions& options,
                    const Monitor& monitor);

}  // namespace rankfold
