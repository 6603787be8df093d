#pragma once

#include "cli/job.hpp"

namespace rankfold::cli {

/// Adds `terms` and `weights`, or for the negative pole `opposite_terms` and so on, to each of the `topics`.
void add_top_terms(Job& job, const Model& model, rankfold_pole pole, std::int64_t count);

/// Adds the model to the job's result, says how it falls short if it does, and returns the exit status.
int report_model(Job& job, const Arguments& arguments, const Model& model);

}  // namespace rankfold::cli
