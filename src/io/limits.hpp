// What the readers refuse to go beyond. docs/input.md states them.
#pragma once

#include "base/sizes.hpp"

namespace rankfold {

/// For a line of text, a JSON record and a table's cell.
inline constexpr Index kMaxLineBytes = Index{256} << 20;

inline constexpr Index kMaxTableColumns = 1'000'000;

inline constexpr Index kMaxJsonDepth = 1000;

/// By how much a sparse file's rows or columns may outnumber its entries. Each costs memory even when it is
/// empty, and only the entries are backed by the file's size.
inline constexpr Index kMaxEmptyDimension = Index{1} << 26;

}  // namespace rankfold
