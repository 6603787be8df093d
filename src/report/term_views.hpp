// What a report shows of terms.
#pragma once

#include "report/page.hpp"
#include "topics/top_terms.hpp"

namespace rankfold {

/// The terms of a pole among which the slider chooses.
inline constexpr Index kCandidateTerms = 250;

/// `terms` [name, weight, the topic's share of the term], and for each stop of the slider from frequent to
/// distinctive, `orders` has the places of those to show.
PageData describe_terms(const Model& model, Index topic, const std::vector<WeightedTerm>& candidates,
                        Index name_bytes);

/// For the search, strongest first and in about so many bytes: [name, topic, its share of the term, topic,
/// …]. A share has the sign of its pole.
PageData index_terms(const Model& model, Index topics, Index bytes, Index name_bytes);

}  // namespace rankfold
