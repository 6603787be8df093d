#pragma once

#include <memory>
#include <span>
#include <type_traits>
#include <utility>

#include "base/sizes.hpp"

namespace rankfold {

/// Frees what allocate_bytes returned.
struct ReleaseBytes {
  Index bytes = 0;
  void operator()(void* memory) const;
};

/// Uninitialised memory, aligned to a cache line. Large requests ask for huge pages: on a short job, page
/// faults would otherwise cost as much as the arithmetic.
std::unique_ptr<void, ReleaseBytes> allocate_bytes(Index bytes);

/// A fixed-size array that, unlike std::vector, leaves the first touch to the threads that fill it.
template <class T>
requires std::is_trivially_copyable_v<T>
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(Index size) : memory_(allocate_bytes(checked_product(size, kBytes<T>))) {}

  [[nodiscard]] Index size() const { return memory_ ? memory_.get_deleter().bytes / kBytes<T> : 0; }
  [[nodiscard]] T* data() { return static_cast<T*>(memory_.get()); }
  [[nodiscard]] const T* data() const { return static_cast<const T*>(memory_.get()); }
  T& operator[](Index i) { return data()[i]; }
  const T& operator[](Index i) const { return data()[i]; }
  [[nodiscard]] T* begin() { return data(); }
  [[nodiscard]] T* end() { return data() + size(); }
  [[nodiscard]] const T* begin() const { return data(); }
  [[nodiscard]] const T* end() const { return data() + size(); }
  [[nodiscard]] std::span<const T> span() const { return {begin(), end()}; }

 private:
  std::unique_ptr<void, ReleaseBytes> memory_;
};

}  // namespace rankfold
