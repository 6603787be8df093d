#pragma once

#include "cli/option_groups.hpp"

namespace rankfold::cli {

/// topics, report, similar and choose-k.
void add_explore_commands(CLI::App& app, Arguments& arguments);

}  // namespace rankfold::cli
