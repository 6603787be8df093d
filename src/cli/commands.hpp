#pragma once

#include <nlohmann/json.hpp>

#include "cli/arguments.hpp"

namespace rankfold::cli {

using Json = nlohmann::ordered_json;

struct Outcome {
  /// What --json prints. The plain output is made from it too.
  Json result;
  int exit_status = 0;
};

Outcome run_command(const Arguments& arguments);

}  // namespace rankfold::cli
