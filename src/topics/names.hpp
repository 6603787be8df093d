// From rows and columns to the names that people use, and back. Without names, documents go by their numbers
// from 1 and terms by theirs from 0.
#pragma once

#include <string>
#include <string_view>

#include "base/model.hpp"

namespace rankfold {

std::string document_id(const Model& model, Index row);
std::string term_name(const Model& model, Index column);

/// The first with this id. Throws if there is none.
Index find_document(const Model& model, std::string_view id);

/// The term as it is written or, failing that, as the model would count it. Throws if there is none.
Index find_term(const Model& model, std::string_view term);

/// Throws unless these are the model's documents, in order, as far as their number and ids can tell.
void require_training_documents(const Model& model, std::string_view source, Index count,
                                const StringList& ids);

}  // namespace rankfold
