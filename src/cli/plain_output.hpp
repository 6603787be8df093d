#pragma once

#include <string>

#include "cli/commands.hpp"

namespace rankfold::cli {

/// A command's result as people read it.
std::string plain_output(Command command, const Json& result);

}  // namespace rankfold::cli
