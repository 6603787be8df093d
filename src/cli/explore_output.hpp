// The results of topics, report, similar and choose-k as people read them.
#pragma once

#include "cli/commands.hpp"

namespace rankfold::cli {

std::string topics_output(const Json& result);
std::string similar_output(const Json& result);
std::string choice_output(const Json& result);

/// Names the report or plot, if one was written.
std::string page_line(const Json& result);

}  // namespace rankfold::cli
