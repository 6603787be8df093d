// Both write each record's text over the record itself, so the corpus points into `file`.
#pragma once

#include "io/corpus_reader.hpp"
#include "io/file_bytes.hpp"

namespace rankfold {

/// An object on each line that is not blank.
void parse_json_lines(FileBytes& file, const std::string& name, const ReadOptions& options,
                      const Batches& batches, const Monitor& monitor);

/// An array of objects or strings, or objects that follow one another, as in JSON Lines.
void parse_json(FileBytes& file, const std::string& name, const ReadOptions& options, const Batches& batches,
                const Monitor& monitor);

}  // namespace rankfold
