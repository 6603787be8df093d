#pragma once

#include <cstdint>
#include <memory>

#include "base/sizes.hpp"

namespace rankfold {

/// A place in a back end's memory. It is not a pointer, so that a solver cannot dereference it.
enum class DeviceAddress : std::uintptr_t {};

/// Part or all of a tall row-major block in a back end's memory.
template <class T>
struct BlockView {
  DeviceAddress address{};
  Index rows = 0;
  Index cols = 0;
  /// Elements from the start of one row to the start of the next.
  Index stride = 0;
  /// Whether it is from Backend::allocate_documents and holds only this process's rows, though `rows` counts
  /// all.
  bool is_split = false;

  [[nodiscard]] BlockView columns(Range range) const {
    return {moved_by(range.begin), rows, range.size(), stride, is_split};
  }
  [[nodiscard]] BlockView leading_columns(Index count) const { return columns({0, count}); }
  /// They count from the first that this process holds.
  [[nodiscard]] BlockView row_range(Range range) const {
    return {moved_by(range.begin * stride), range.size(), cols, stride};
  }

 private:
  [[nodiscard]] DeviceAddress moved_by(Index elements) const {
    return DeviceAddress{static_cast<std::uintptr_t>(address) + elements * sizeof(T)};
  }
};

/// A view that keeps its memory alive.
template <class T>
class Block : public BlockView<T> {
 public:
  Block() = default;
  Block(const BlockView<T>& view, std::shared_ptr<void> memory)
      : BlockView<T>(view), memory_(std::move(memory)) {}

  [[nodiscard]] Block narrowed_to(Index count) const { return {this->leading_columns(count), memory_}; }

  [[nodiscard]] const std::shared_ptr<void>& memory() const { return memory_; }

 private:
  std::shared_ptr<void> memory_;
};

/// What a view is to the back end that made it.
template <class T>
struct Strided {
  T* data = nullptr;
  Index rows = 0;
  Index cols = 0;
  Index stride = 0;

  [[nodiscard]] constexpr T* row(Index i) const { return data + i * stride; }
  [[nodiscard]] constexpr Strided row_range(Range range) const {
    return {row(range.begin), range.size(), cols, stride};
  }
};

/// For back ends only.
template <class T>
Strided<T> unwrap(const BlockView<T>& view) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the address was a pointer before `wrap` hid it.
  return {reinterpret_cast<T*>(view.address), view.rows, view.cols, view.stride};
}

/// For back ends only.
template <class T>
BlockView<T> wrap(const Strided<T>& block) {
  return {DeviceAddress{reinterpret_cast<std::uintptr_t>(block.data)}, block.rows, block.cols, block.stride};
}

}  // namespace rankfold
