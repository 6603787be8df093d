// The vocabularies of batches, each sorted and on disk, and their merge. It takes memory for a buffer per
// run.
#pragma once

#include "base/mapped_memory.hpp"
#include "text/weighting.hpp"

namespace rankfold {

/// Terms with the same key share a column, which is named by the form with the largest total. With no form,
/// the key is its name.
struct RunTerm {
  std::string_view key;
  std::string_view form;
  TermStatistics statistics;
};

/// A run's terms must come in the byte order of their keys.
void append_term(ScratchFile& file, const RunTerm& term);

/// Calls visit(the merged term, the runs that have its key) for each key in order. `runs` are ranges of
/// bytes.
using MergeVisitor = std::function<void(const RunTerm& term, const std::vector<Index>& holders)>;
void merge_runs(ScratchFile& file, const std::vector<Range>& runs, const MergeVisitor& visit);

}  // namespace rankfold
