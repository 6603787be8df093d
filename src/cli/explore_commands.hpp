// The commands that read a model, and choose-k.
#pragma once

#include "cli/job.hpp"

namespace rankfold::cli {

Outcome topics(const Arguments& arguments);
Outcome report(const Arguments& arguments);
Outcome similar(const Arguments& arguments);
Outcome choose_k(const Arguments& arguments);

void write_report(Job& job, const Arguments& arguments, const Model& model, const Training& training);

}  // namespace rankfold::cli
