#pragma once

#include <hwy/contrib/sort/vqsort.h>

#include <span>

namespace rankfold {

template <class Key>
void sort_integers(std::span<Key> keys) {
  // Making one costs more than sorting a document's terms.
  thread_local const hwy::Sorter kSorter;
  kSorter(keys.data(), keys.size(), hwy::SortAscending());
}

}  // namespace rankfold
