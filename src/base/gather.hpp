// Brings together what the processes of a group hold.
#pragma once

#include <functional>

#include "base/corpus.hpp"
#include "base/model.hpp"

namespace rankfold {

/// Every process receives the bytes of each in turn, in pieces of bounded size.
void pass_round(const Group& group, std::string_view own,
                const std::function<void(std::string_view)>& receive);

/// The whole on the root. The others get a matrix of one empty row, or a model without documents.
Dataset gather(const Dataset& shared);
Model gather(const Group& group, const Model& own);

/// This process's part of a matrix or corpus that each has read whole.
Dataset own_share(const Dataset& whole, const std::shared_ptr<const Group>& group);
void keep_own_share(Corpus& whole, const Group& group);

/// The matrix whose rows are those of each process in turn. `own` is null if this one has none.
Dataset join(const Dataset* own, const std::shared_ptr<const Group>& group);

}  // namespace rankfold
