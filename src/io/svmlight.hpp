#pragma once

#include <optional>

#include "io/entries.hpp"

namespace rankfold {

/// Lines of "label index:value …". The format does not say whether indices count from 0 or from 1, nor how
/// many columns there are, so the caller gives what it knows of `first_index` and `columns`.
ListedMatrix parse_svmlight(const NamedText& file, std::optional<Index> first_index,
                            std::optional<Index> columns, const Monitor& monitor);

}  // namespace rankfold
