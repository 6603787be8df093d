#pragma once

#include <filesystem>
#include <string>

#include "base/corpus.hpp"
#include "base/monitor.hpp"

namespace rankfold {

struct ReadOptions {
  /// Such as "csv", or empty to go by the name.
  std::string format;
  /// Empty for UTF-8.
  std::string encoding;
  /// The JSON field or the column of the text, or empty for the obvious one.
  std::string text_field;
  /// Empty for "id" where a record has one, and its number where not.
  std::string id_field;
  /// Empty for no groups. For files, "folder" is the one that holds each.
  std::string group_field;
};

/// A folder or an archive of one, lines, JSON or a table. "-" is standard input.
Corpus read_corpus(const std::filesystem::path& path, const ReadOptions& options, const Monitor& monitor);

}  // namespace rankfold
