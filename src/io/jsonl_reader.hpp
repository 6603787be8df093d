#pragma once

#include "io/corpus_reader.hpp"
#include "io/file_bytes.hpp"

namespace rankfold {

/// Parses the `lines` of `file`, and writes each one's text over the line itself. Blank lines are skipped.
Corpus parse_json_lines(FileBytes& file, const std::vector<std::string_view>& lines, const std::string& name,
                        const ReadOptions& options);

}  // namespace rankfold
