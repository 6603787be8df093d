#pragma once

#include <filesystem>
#include <string>

#include "base/corpus.hpp"
#include "base/monitor.hpp"

namespace rankfold {

struct ReadOptions {
  /// "txt" or "jsonl", or empty to go by the name.
  std::string format;
  /// Empty for UTF-8.
  std::string encoding;
  /// Empty for "text".
  std::string text_field;
  /// Empty for "id" where a record has one, and the line number where not.
  std::string id_field;
};

/// A folder (a file per document), a .txt file or "-" (a line per document), or JSON Lines.
Corpus read_corpus(const std::filesystem::path& path, const ReadOptions& options, const Monitor& monitor);

}  // namespace rankfold
