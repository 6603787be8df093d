#pragma once

#include "io/corpus_reader.hpp"
#include "io/file_bytes.hpp"

namespace rankfold {

/// A document for each row of a CSV or TSV file. Quotes are undone in place, so the corpus points into
/// `file`.
void parse_table(FileBytes& file, const std::string& name, char usual_delimiter, const ReadOptions& options,
                 const Batches& batches, const Monitor& monitor);

}  // namespace rankfold
