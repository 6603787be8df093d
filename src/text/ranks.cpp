#include "text/ranks.hpp"

#include "text/integer_sort.hpp"

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "text/ranks.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace rankfold::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Counts the smaller keys for each, with no branch to mispredict. Returns false if there are so many that
/// sorting is quicker.
bool count_smaller(const std::int32_t* keys, std::size_t count, std::int32_t* ranks) {
  const hn::CappedTag<std::int32_t, 16> d;
  const std::size_t lanes = hn::Lanes(d);
  if (count > 24 * lanes) return false;
  for (std::size_t at = 0; at < count; at += 2 * lanes) {
    const auto first = hn::LoadU(d, keys + at);
    const auto second = hn::LoadU(d, keys + at + lanes);
    auto below_first = hn::Zero(d);
    auto below_second = hn::Zero(d);
    for (std::size_t other = 0; other < count; ++other) {
      const auto key = hn::Set(d, keys[other]);
      below_first = hn::Sub(below_first, hn::ShiftRight<31>(hn::Sub(key, first)));
      below_second = hn::Sub(below_second, hn::ShiftRight<31>(hn::Sub(key, second)));
    }
    hn::StoreU(below_first, d, ranks + at);
    hn::StoreU(below_second, d, ranks + at + lanes);
  }
  return true;
}

}  // namespace
}  // namespace rankfold::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rankfold {

HWY_EXPORT(count_smaller);

std::span<std::int32_t> Ranker::keys(std::size_t count) {
  constexpr std::size_t kPadding = 32;
  if (keys_.size() < count + kPadding) {
    keys_.resize(2 * count + kPadding);
    ranks_.resize(keys_.size());
  }
  return {keys_.data(), count_ = count};
}

std::span<const std::int32_t> Ranker::ranks() {
  if (!HWY_DYNAMIC_DISPATCH(count_smaller)(keys_.data(), count_, ranks_.data())) {
    pairs_.resize(count_);
    for (std::size_t i = 0; i < count_; ++i) pairs_[i] = static_cast<std::uint64_t>(keys_[i]) << 32 | i;
    sort_integers(std::span(pairs_));
    for (std::size_t i = 0; i < count_; ++i) ranks_[pairs_[i] & 0xFFFFFFFF] = static_cast<std::int32_t>(i);
  }
  return {ranks_.data(), count_};
}

}  // namespace rankfold
#endif
