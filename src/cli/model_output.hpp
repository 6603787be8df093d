#pragma once

#include "cli/job.hpp"

namespace rankfold::cli {

/// Adds the model to the job's result, says how it falls short if it does, and returns the exit status.
int report_model(Job& job, const Arguments& arguments, const Model& model);

}  // namespace rankfold::cli
