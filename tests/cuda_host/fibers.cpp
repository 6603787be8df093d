// Runs a kernel on one CPU thread: blocks one after another, and each of a block's threads as a fiber that
// gives way at barriers and warp operations.
#include <ucontext.h>

#include <algorithm>
#include <array>
#include <memory>
#include <numeric>
#include <random>
#include <vector>

#include "cuda_host/harness.hpp"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

namespace cuda_host {
namespace {

constexpr unsigned kWarpSize = 32;
constexpr std::size_t kStackBytes = std::size_t{128} << 10;

struct Context {
  ucontext_t registers{};
  const void* stack = nullptr;
  std::size_t stack_bytes = 0;
};

/// AddressSanitizer must be told whenever the stack changes.
void finish_switch([[maybe_unused]] void* saved, [[maybe_unused]] Context& left) {
#ifdef __SANITIZE_ADDRESS__
  __sanitizer_finish_switch_fiber(saved, &left.stack, &left.stack_bytes);
#endif
}

void switch_context(Context& from, Context& to, [[maybe_unused]] bool for_good = false) {
  void* saved = nullptr;
#ifdef __SANITIZE_ADDRESS__
  __sanitizer_start_switch_fiber(for_good ? nullptr : &saved, to.stack, to.stack_bytes);
#endif
  swapcontext(&from.registers, &to.registers);
  finish_switch(saved, to);
}

struct Fiber {
  enum class Status { ready, at_barrier, in_exchange, done };

  GuardedMemory stack{kStackBytes};
  Context context;
  Status status = Status::ready;
  unsigned mask = 0;
  std::uint64_t offered = 0;
  std::array<std::uint64_t, kWarpSize> received{};
};

class Scheduler {
 public:
  Position position;

  void run_block(const std::function<void()>& kernel) {
    kernel_ = &kernel;
    broken_rule_ = nullptr;
    at_barrier_ = 0;
    std::vector<unsigned> turns(position.threads.x);
    std::iota(turns.begin(), turns.end(), 0);
    for (const unsigned thread : turns) restart(thread);
    const Order order =
        state().order == Order::changing ? static_cast<Order>(1 + random_() % 3) : state().order;
    if (order == Order::reversed) std::ranges::reverse(turns);

    for (unsigned running = position.threads.x; running > 0;) {
      if (order == Order::shuffled) std::ranges::shuffle(turns, random_);
      bool moved = false;
      for (const unsigned thread : turns) {
        if (fibers_[thread]->status != Fiber::Status::ready) continue;
        position.thread.x = thread;
        switch_context(home_, current().context);
        require(broken_rule_ == nullptr, broken_rule_);
        running -= current().status == Fiber::Status::done ? 1 : 0;
        moved = true;
      }
      require(moved, "a barrier or warp operation was not reached by every thread that it names");
    }
  }

  void barrier() {
    current().status = Fiber::Status::at_barrier;
    if (++at_barrier_ == position.threads.x) {
      at_barrier_ = 0;
      for (unsigned thread = 0; thread < position.threads.x; ++thread)
        fibers_[thread]->status = Fiber::Status::ready;
    }
    give_way();
  }

  const std::uint64_t* exchange(unsigned mask, std::uint64_t value) {
    const unsigned own_lane = position.thread.x % kWarpSize;
    if ((mask >> own_lane & 1) == 0) broken_rule_ = "a lane is missing from its own mask";
    Fiber& self = current();
    self.status = Fiber::Status::in_exchange;
    self.mask = mask;
    self.offered = value;
    if (all_have_arrived(position.thread.x - own_lane, mask)) deliver(position.thread.x - own_lane, mask);
    give_way();
    return self.received.data();
  }

  static Scheduler& instance() {
    static Scheduler scheduler;
    return scheduler;
  }

 private:
  Fiber& current() { return *fibers_[position.thread.x]; }
  void give_way() { switch_context(current().context, home_); }

  static void enter() {
    Scheduler& self = instance();
    finish_switch(nullptr, self.home_);
    (*self.kernel_)();
    self.current().status = Fiber::Status::done;
    switch_context(self.current().context, self.home_, true);
  }

  void restart(unsigned thread) {
    if (thread == fibers_.size()) {
      fibers_.push_back(std::make_unique<Fiber>());
      getcontext(&fibers_.back()->context.registers);
    }
    Fiber& fiber = *fibers_[thread];
    fiber.status = Fiber::Status::ready;
    fiber.context.stack = fiber.context.registers.uc_stack.ss_sp = fiber.stack.data();
    fiber.context.stack_bytes = fiber.context.registers.uc_stack.ss_size = kStackBytes;
    makecontext(&fiber.context.registers, enter, 0);
  }

  [[nodiscard]] bool all_have_arrived(unsigned first, unsigned mask) const {
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      if ((mask >> lane & 1) == 0) continue;
      if (first + lane >= position.threads.x) return false;
      const Fiber& other = *fibers_[first + lane];
      if (other.status != Fiber::Status::in_exchange || other.mask != mask) return false;
    }
    return true;
  }

  void deliver(unsigned first, unsigned mask) {
    // On a GPU the value of a lane outside the mask is undefined. Here it is NaN.
    std::array<std::uint64_t, kWarpSize> values{};
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      values[lane] = (mask >> lane & 1) != 0 ? fibers_[first + lane]->offered : ~std::uint64_t{0};
    }
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      if ((mask >> lane & 1) == 0) continue;
      fibers_[first + lane]->received = values;
      fibers_[first + lane]->status = Fiber::Status::ready;
    }
  }

  std::vector<std::unique_ptr<Fiber>> fibers_;
  Context home_;
  const std::function<void()>* kernel_ = nullptr;
  const char* broken_rule_ = nullptr;
  unsigned at_barrier_ = 0;
  std::mt19937 random_;
};

}  // namespace

const Position& position() { return Scheduler::instance().position; }

void run_grid(unsigned blocks, unsigned threads, std::size_t shared_bytes,
              const std::function<void()>& kernel) {
  require(blocks > 0 && threads > 0, "a launch has an empty grid or block");
  require(threads <= 1024 && shared_bytes <= std::size_t{48} << 10, "a block is too large");
  const DeviceAccess access;
  const GuardedMemory shared(shared_bytes);
  Scheduler& scheduler = Scheduler::instance();
  for (unsigned block = 0; block < blocks; ++block) {
    shared.poison();
    scheduler.position = {{0}, {block}, {threads}, {blocks}, shared.data()};
    scheduler.run_block(kernel);
  }
}

void block_barrier() {
  if (state().fault != Fault::missing_barriers) Scheduler::instance().barrier();
}

const std::uint64_t* warp_exchange(unsigned mask, std::uint64_t value) {
  return Scheduler::instance().exchange(mask, value);
}

}  // namespace cuda_host
