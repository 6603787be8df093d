// How large each topic is, and whether to trust it.
#pragma once

#include <span>
#include <vector>

#include "base/model.hpp"

namespace rankfold {

struct TopicProfile {
  /// NMF: its mean share of a document. SVD: its share of ‖X‖².
  double share = 0;
  /// Those in which no other topic is stronger.
  Index documents = 0;
  /// If it rests on a handful of documents: how many, and their share of its squared weights.
  Index handful = 0;
  double handful_share = 0;
  /// A topic with nearly the same terms, or -1, and their cosine.
  Index duplicate_of = -1;
  double duplicate_cosine = 0;
};

std::vector<TopicProfile> profile_topics(const Model& model);

/// The documents of one group. For NMF a document's mixture sums to 1, and for the SVD it has unit length.
struct GroupMixture {
  Index documents = 0;
  /// The mean over the documents that have any topic.
  std::vector<double> mean;
  /// For each topic, the documents in which it is the strongest.
  std::vector<Index> led;
};

/// `groups` has a number below `count` for each document, or is empty to put them all in the first.
std::vector<GroupMixture> group_mixtures(const Model& model, std::span<const Index> groups, Index count);

}  // namespace rankfold
