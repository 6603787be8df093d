// Documents' ids as a JSON array of strings, in bounded memory.
#pragma once

#include <functional>

#include "base/string_list.hpp"

namespace rankfold {

void write_ids(const StringList& ids, Range places, const std::function<void(std::string_view)>& write);

/// Throws the JSON library's exception for anything else.
void read_ids(std::string_view text, const std::function<void(std::string_view)>& take);

}  // namespace rankfold
