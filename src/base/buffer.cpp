#include "base/buffer.hpp"

#include <sys/mman.h>

#include <cstdlib>

namespace rankfold {
namespace {

constexpr Index kCacheLine = 64;
constexpr Index kHugePage = Index{2} << 20;

}  // namespace

void ReleaseBytes::operator()(void* memory) const { std::free(memory); }

std::unique_ptr<void, ReleaseBytes> allocate_bytes(Index bytes) {
  const Index alignment = bytes >= kHugePage / 2 ? kHugePage : kCacheLine;
  const Index padded = round_up(bytes + 1, alignment);
  void* memory = std::aligned_alloc(alignment, padded);
  if (memory == nullptr) {
    throw Error(ErrorKind::out_of_memory, "out of memory: could not allocate " + describe_bytes(bytes));
  }
  if (alignment == kHugePage) madvise(memory, padded, MADV_HUGEPAGE);
  return {memory, ReleaseBytes{bytes}};
}

}  // namespace rankfold
