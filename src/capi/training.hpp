// What a model was fitted on, as the calls that read a model take it.
#pragma once

#include "capi/boundary.hpp"

namespace rankfold::capi {

/// Checked against the model. NULL gives neither a matrix nor a corpus.
rankfold_training training_of(const Model& model, const rankfold_training* given);

/// The model's own, or else over the training data, or else none.
std::vector<double> best_coherence(const Model& model, const rankfold_training& training,
                                   const Monitor& monitor);

/// Columns are matched by term, if both have names.
std::vector<double> coherence_over(const Model& model, const Dataset& data, const Monitor& monitor);

/// save_model, by the root, of the model with every process's documents.
void save_together(const Group& group, const Model* model, const char* path,
                   const std::vector<double>& coherence, const Monitor& monitor);

/// Throws for a model that was created without its documents' weights.
const Model& with_documents(const rankfold_model* model);

}  // namespace rankfold::capi
