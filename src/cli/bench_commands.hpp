// generate and bench.
#pragma once

#include "cli/commands.hpp"

namespace rankfold::cli {

Outcome generate(const Arguments& arguments);
Outcome bench(const Arguments& arguments);

/// The table of a result of `bench`.
std::string bench_output(const Json& result);

}  // namespace rankfold::cli
