#include "base/buffer.hpp"

#include <sys/mman.h>

#include <new>

#include "base/memory_budget.hpp"

namespace rankfold {
namespace {

constexpr Index kCacheLine = 64;
constexpr Index kHugePage = Index{2} << 20;

Index alignment_for(Index bytes) { return bytes >= kHugePage / 2 ? kHugePage : kCacheLine; }

void release(void* memory, Index bytes) { ::operator delete(memory, std::align_val_t(alignment_for(bytes))); }

}  // namespace

OwnedBytes allocate_bytes(Index bytes) {
  require_memory(static_cast<double>(bytes), "the next step");
  const Index alignment = alignment_for(bytes);
  const Index padded = round_up(bytes + 1, alignment);
  void* memory = ::operator new(padded, std::align_val_t(alignment), std::nothrow);
  if (memory == nullptr) {
    throw Error(ErrorKind::out_of_memory, "out of memory: could not allocate " + describe_bytes(bytes));
  }
  if (alignment == kHugePage) madvise(memory, padded, MADV_HUGEPAGE);
  return {memory, ReleaseBytes{bytes, release}};
}

}  // namespace rankfold
