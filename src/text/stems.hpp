// Snowball stemming. Terms that share a stem share a column, which is named by the commonest of them.
#pragma once

#include "text/counts.hpp"

namespace rankfold {

/// Throws an error that lists the languages unless Snowball has this one.
void require_stemmer(const std::string& language);

/// Each term with each of its words stemmed.
StringList stems_of(const StringList& terms, const std::string& language);

TermCounts merge_by_stem(TermCounts counts, const std::string& language);

}  // namespace rankfold
