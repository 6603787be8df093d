#pragma once

#include <span>
#include <vector>

#include "base/string_list.hpp"

namespace rankfold {

struct MergedVocabulary {
  /// Each term once, in UTF-8 byte order.
  StringList terms;
  /// columns[list][i] is the place in `terms` of term i of that list.
  std::vector<std::vector<ColumnIndex>> columns;
};

/// Merges the threads' term lists, leaving out the first `skipped` terms of each.
MergedVocabulary merge_vocabularies(std::span<const StringList> lists, Index skipped);

}  // namespace rankfold
