#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>

#include "base/sizes.hpp"

namespace rankfold {

struct ReleaseBytes {
  Index bytes = 0;
  void (*release)(void* memory, Index bytes) = nullptr;

  void operator()(void* memory) const { release(memory, bytes); }
};

using OwnedBytes = std::unique_ptr<void, ReleaseBytes>;

template <class T>
std::string_view bytes_of(const T* values, Index count) {
  return {reinterpret_cast<const char*>(values), count * sizeof(T)};
}

template <class T>
std::string_view bytes_of(std::span<T> values) {
  return bytes_of(values.data(), std::ssize(values));
}

/// Uninitialised memory, aligned to a cache line. Large requests ask for huge pages: on a short job, page
/// faults would otherwise cost as much as the arithmetic.
OwnedBytes allocate_bytes(Index bytes);

/// A fixed-size array that, unlike std::vector, leaves the first touch to the threads that fill it.
template <class T>
requires std::is_trivially_copyable_v<T>
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(Index size) : memory_(allocate_bytes(checked_product(size, kBytes<T>))) {}
  explicit Buffer(OwnedBytes memory) : memory_(std::move(memory)) {}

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
  OwnedBytes memory_;
};

}  // namespace rankfold
