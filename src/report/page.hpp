// The data of a page, and the page around it.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

namespace rankfold {

using PageData = nlohmann::json;

/// Four significant digits, which is all that a chart can show.
double rounded(double value);

/// At most so many bytes and an ellipsis, cut between characters.
std::string shortened(std::string_view text, std::size_t bytes);

/// The place, or the nearest before it, at which a character begins.
std::size_t character_start(std::string_view text, std::size_t place);

enum class PageKind { report, choice };

/// Users' text reaches the page only inside `data`, which the scripts never parse as markup.
std::string assemble_page(PageKind kind, const PageData& data);

}  // namespace rankfold
