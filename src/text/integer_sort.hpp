#pragma once

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <span>

namespace rankfold {

template <class Key>
void sort_integers(std::span<Key> keys) {
  // Each call of the SIMD sort asks the kernel for a seed, which a few keys do not repay.
  if (keys.size() <= 16) return std::sort(keys.begin(), keys.end());
  // Making one costs more than sorting a document's terms.
  thread_local const hwy::Sorter kSorter;
  kSorter(keys.data(), keys.size(), hwy::SortAscending());
}

}  // namespace rankfold
