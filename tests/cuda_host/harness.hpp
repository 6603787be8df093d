// A stand-in for a GPU, on which the real CUDA back end runs in tests. docs/gpu.md says what it can show.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <stdexcept>

#pragma GCC visibility push(default)
namespace cuda_host {

/// The order in which a block's threads take their turns. Any single order can hide a missing barrier.
enum class Order { changing, forward, reversed, shuffled };

/// Faults that a test can plant in the real back end.
enum class Fault { none, missing_barriers, swapped_leading_dimensions, wrong_sparse_product, wrong_shuffle };

struct Counters {
  std::int64_t allocations = 0;
  std::int64_t bytes_in_use = 0;
  std::int64_t peak_bytes = 0;
  std::int64_t uploaded_bytes = 0;
  std::int64_t downloaded_bytes = 0;
  std::int64_t largest_transfer = 0;
  std::int64_t sparse_products = 0;
  std::int64_t waits_between_streams = 0;
  std::int64_t communicators = 0;
};

struct State {
  Order order = Order::changing;
  Fault fault = Fault::none;
  std::int64_t capacity = std::int64_t{4} << 30;
  /// The allocation with this number, counted from 1, fails.
  std::int64_t failing_allocation = 0;
  int current_device = 0;
  /// Of the legacy default stream, which is only ever the caller's.
  std::int64_t waits_for_default_stream = 0;
  /// What NCCL's all-reduce does for a rank. Without it, NCCL refuses to join them.
  std::function<void(int rank, std::span<double> values)> all_reduce;
  Counters counters;
};

State& state();

/// A broken rule of CUDA or its libraries.
class Violation : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

inline void require(bool condition, const char* rule) {
  if (!condition) throw Violation(rule);
}

/// Device memory can be read and written only while one of these exists. Otherwise it is a segmentation
/// fault.
class DeviceAccess {
 public:
  DeviceAccess();
  ~DeviceAccess();
  DeviceAccess(const DeviceAccess&) = delete;
  DeviceAccess& operator=(const DeviceAccess&) = delete;
};

/// Whether all the bytes lie in one live device allocation.
bool is_device(const void* pointer, std::size_t bytes);

/// Memory that starts as NaN and ends, to within 16 bytes, at a page that cannot be touched.
class GuardedMemory {
 public:
  explicit GuardedMemory(std::size_t bytes);
  ~GuardedMemory();
  GuardedMemory(const GuardedMemory&) = delete;
  GuardedMemory& operator=(const GuardedMemory&) = delete;

  [[nodiscard]] char* data() const { return data_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] int device() const { return device_; }
  void poison() const;
  void set_accessible(bool accessible) const;

 private:
  std::size_t size_;
  std::size_t usable_;
  char* mapping_;
  char* data_;
  int device_ = state().current_device;
};

// Kernels. Grids and blocks have one dimension.

struct Coordinate {
  unsigned x = 0;
};

struct Position {
  Coordinate thread;
  Coordinate block;
  Coordinate threads;
  Coordinate blocks;
  void* shared = nullptr;
};

const Position& position();

void run_grid(unsigned blocks, unsigned threads, std::size_t shared_bytes,
              const std::function<void()>& kernel);
void block_barrier();

/// Waits for the lanes in the mask, and returns what each of the warp's lanes gave.
const std::uint64_t* warp_exchange(unsigned mask, std::uint64_t value);

}  // namespace cuda_host
#pragma GCC visibility pop
