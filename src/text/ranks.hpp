#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace rankfold {

/// Finds the place that each of some distinct numbers, none negative, would have if they were sorted.
class Ranker {
 public:
  /// Room for the numbers.
  std::span<std::int32_t> keys(std::size_t count);

  /// Of the numbers in `keys`, until the next call.
  std::span<const std::int32_t> ranks();

 private:
  std::size_t count_ = 0;
  std::vector<std::int32_t> keys_;
  std::vector<std::int32_t> ranks_;
  std::vector<std::uint64_t> pairs_;
};

}  // namespace rankfold
