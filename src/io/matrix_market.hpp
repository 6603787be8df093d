// Matrix Market, and UCI's bag-of-words format, which is its list of entries under another header.
#pragma once

#include <variant>

#include "base/dense_matrix.hpp"
#include "io/entries.hpp"

namespace rankfold {

std::variant<ListedMatrix, DenseMatrix<double>> parse_matrix_market(const NamedText& file,
                                                                    const Monitor& monitor);

ListedMatrix parse_bag_of_words(const NamedText& file, const Monitor& monitor);

}  // namespace rankfold
