#pragma once

#include <rankfold/rankfold.h>

#include <string>

namespace rankfold::cli {

/// Where the program runs, if it is one of several processes.
struct Placement {
  const rankfold_group* group = nullptr;
  /// For when --threads is not given.
  int threads = 0;

  [[nodiscard]] bool speaks() const { return group == nullptr || group->rank == 0; }
};

struct Ending {
  int exit_status = 0;
  /// Empty unless it failed. It has not been printed.
  std::string error;
};

/// Runs a command line and prints its results.
Ending run_program(int argc, const char* const* argv, const Placement& placement);

}  // namespace rankfold::cli
