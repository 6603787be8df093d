#pragma once

#include <algorithm>
#include <mutex>
#include <vector>

#include "base/buffer.hpp"

namespace rankfold {

/// Space for many small files, for any thread. Allocating each alone costs a page fault and a system call.
class ByteArena {
 public:
  static constexpr Index kLargestPiece = Index{1} << 17;

  char* take(Index bytes) {
    const std::scoped_lock lock(mutex_);
    if (bytes >= std::ssize(free_)) {
      const Index size = std::min(blocks_.empty() ? kLargestPiece : 4 * blocks_.back().size(), kLargestBlock);
      free_ = blocks_.emplace_back(size);
    }
    return std::exchange(free_, free_.subspan(bytes)).data();
  }

  std::vector<Buffer<char>> release() { return std::move(blocks_); }

 private:
  /// Just under whole huge pages, since a Buffer pads itself.
  static constexpr Index kLargestBlock = (Index{4} << 20) - 64;

  std::mutex mutex_;
  std::vector<Buffer<char>> blocks_;
  std::span<char> free_;
};

}  // namespace rankfold
