// Any allocation on the host may fail. This program replaces operator new, for the library too.
#include <gmock/gmock.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <functional>
#include <rankfold/rankfold.hpp>

namespace {

std::atomic<long> live_allocations = 0;
/// The allocation that takes this from 1 to 0 fails.
std::atomic<long> countdown = 0;

void* allocate(std::size_t size, std::size_t alignment) {
  void* memory = nullptr;
  if (countdown-- == 1 || posix_memalign(&memory, alignment, size) != 0) return nullptr;
  ++live_allocations;
  return memory;
}

void* or_throw(void* memory) { return memory != nullptr ? memory : throw std::bad_alloc(); }

void release(void* memory) {
  if (memory != nullptr) --live_allocations;
  std::free(memory);
}

}  // namespace

#pragma GCC visibility push(default)
using Alignment = std::align_val_t;
void* operator new(std::size_t size) { return or_throw(allocate(size, 16)); }
void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept { return allocate(size, 16); }
void* operator new(std::size_t size, Alignment to, const std::nothrow_t& /*tag*/) noexcept {
  return allocate(size, static_cast<std::size_t>(to));
}
void operator delete(void* memory) noexcept { release(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { release(memory); }
void operator delete(void* memory, Alignment /*to*/) noexcept { release(memory); }
#pragma GCC visibility pop

namespace {

using rankfold::Context;

/// Fails each allocation of the work in turn, until it needs no more.
void expect_no_leak(const std::function<void()>& work) {
  work();  // What is made once and kept does not count.
  long failures = 0;
  for (long failing = 1; countdown <= 0; ++failing) {
    const long before = live_allocations;
    rankfold_status status = RANKFOLD_OK;
    countdown = failing;
    try {
      work();
    } catch (const rankfold::Error& error) {
      status = error.status();
      ++failures;
    } catch (const std::bad_alloc&) {
      // In the header, on the caller's side of the interface.
      status = RANKFOLD_OUT_OF_MEMORY;
    }
    const long left = countdown.exchange(0);
    ASSERT_EQ(live_allocations, before) << "after allocation " << failing << " failed";
    ASSERT_TRUE(status == RANKFOLD_OK || status == RANKFOLD_OUT_OF_MEMORY) << rankfold_last_error();
    if (left > 0) break;
  }
  EXPECT_GT(failures, 20);
}

constexpr std::array kTexts{"cats purr and cats nap", "rockets fly to orbit", "a cat naps; cats purr",
                            "orbit rockets café"};

TEST(FailedAllocations, LeakNothingFromTextToAnSvd) {
  expect_no_leak([] {
    const Context context;
    rankfold::SvdOptions options;
    options.solver = RANKFOLD_SVD_LANCZOS;
    const rankfold::Model model =
        context.svd(context.vectorize(context.corpus(kTexts)).prepared(), 2, options);
    std::ignore = context.top_terms(model);
  });
}

TEST(FailedAllocations, LeakNothingFromNmfAndItsTransform) {
  const Context context;
  const rankfold::Matrix matrix = context.vectorize(context.corpus(kTexts));
  rankfold::NmfOptions options;
  options.max_iterations = 2;
  expect_no_leak([&] { std::ignore = context.transform(context.nmf(matrix, 2, options), matrix, true); });
}

}  // namespace
