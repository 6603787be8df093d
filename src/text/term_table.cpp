#include "text/term_table.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>

namespace rankfold {

static_assert(TokenBatch::kReadableBytes >= TermPrefix::kLength);

TermTable::TermTable(Index expected_terms) { make_room(expected_terms); }

std::uint32_t TermTable::hash(const Slot& key) {
  const auto product =
      static_cast<__uint128_t>(key.head ^ 0x9E3779B97F4A7C15) * (key.tail ^ 0xD6E8FEB86659FD93);
  return static_cast<std::uint32_t>(
      (static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64)) >> 24);
}

std::span<const std::uint32_t> TermTable::number(const TokenBatch& tokens) {
  const std::size_t count = tokens.size();
  if (keys_.size() < count) {
    keys_.resize(2 * count);
    numbers_.resize(2 * count);
  }
  make_room(size() + static_cast<Index>(count));
  // Locals, which the compiler knows that the stores cannot change.
  const TokenBatch batch = tokens;
  const Slot* slots = slots_.data();
  const std::uint32_t mask = mask_;
  Slot* keys = keys_.data();
  std::uint32_t* numbers = numbers_.data();
  for (std::size_t i = 0; i < count; ++i) {
    const std::string_view term = batch[i];
    const TermPrefix prefix = TermPrefix::of_padded(term);
    Slot key{prefix.head, prefix.tail};
    if (term.size() > TermPrefix::kLength) [[unlikely]] {
      key = {XXH3_64bits(term.data(), term.size()), Slot::kLong};
    }
    key.number = hash(key);
    __builtin_prefetch(slots + (key.number & mask));
    keys[i] = key;
  }
  for (std::size_t i = 0; i < count; ++i) {
    const Slot& key = keys[i];
    const Slot& home = slots[key.number & mask];
    const bool is_there = ((home.head ^ key.head) | (home.tail ^ key.tail)) == 0 && key.tail != Slot::kLong;
    numbers[i] = is_there ? home.number : find_or_add(key, batch[i]);
  }
  return {numbers, count};
}

[[gnu::noinline]] std::uint32_t TermTable::find_or_add(const Slot& key, std::string_view term) {
  for (std::uint32_t place = key.number;; ++place) {
    Slot& slot = slots_[place & mask_];
    if (slot.tail == Slot::kEmpty) {
      terms_.push_back(term);
      slot = {key.head, key.tail, static_cast<std::uint32_t>(size() - 1)};
      return slot.number;
    }
    if (slot.head == key.head && slot.tail == key.tail &&
        (key.tail != Slot::kLong || terms_[slot.number] == term)) {
      return slot.number;
    }
  }
}

void TermTable::make_room(Index terms) {
  if (2 * terms < slots_.size()) return;
  if (terms >= kMaxDimension) throw Error(ErrorKind::invalid_input, "the corpus has more than 2^31 terms");
  const Buffer<Slot> old =
      std::exchange(slots_, Buffer<Slot>(static_cast<Index>(std::bit_ceil<std::uint64_t>(2 * terms + 64))));
  mask_ = static_cast<std::uint32_t>(slots_.size() - 1);
  std::ranges::fill(slots_, Slot());
  // The terms that came first are the commonest, so they get their own slots first.
  const auto early = static_cast<std::uint32_t>(size() / 8);
  for (const bool takes_early : {true, false}) {
    for (const Slot& slot : old) {
      if (slot.tail == Slot::kEmpty || (slot.number < early) != takes_early) continue;
      std::uint32_t place = hash(slot);
      while (slots_[place & mask_].tail != Slot::kEmpty) ++place;
      slots_[place & mask_] = slot;
    }
  }
}

}  // namespace rankfold
