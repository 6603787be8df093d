#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.hpp"

namespace rankfold {

/// Many short strings in one allocation. Each is followed by a NUL, for the C interface.
class StringList {
 public:
  /// The arrays of a list that cannot grow, such as one in a file.
  struct Fixed {
    Buffer<char> bytes;
    Buffer<Index> starts;
  };

  StringList() = default;
  explicit StringList(Fixed fixed) : fixed_(std::make_shared<const Fixed>(std::move(fixed))) {}

  [[nodiscard]] Index size() const { return std::ssize(starts()) - 1; }

  std::string_view operator[](Index i) const {
    return {bytes().data() + starts()[i], bytes().data() + starts()[i + 1] - 1};
  }

  /// Every string with its NUL.
  [[nodiscard]] std::string_view bytes() const { return fixed_ ? bytes_of(fixed_->bytes.span()) : bytes_; }
  [[nodiscard]] std::span<const Index> starts() const { return fixed_ ? fixed_->starts.span() : starts_; }

  void push_back(std::string_view text) {
    bytes_.append(text).push_back('\0');
    starts_.push_back(std::ssize(bytes_));
  }

  void append(const StringList& other) {
    const Index shift = std::ssize(bytes_);
    bytes_ += other.bytes();
    for (const Index start : other.starts().subspan(1)) starts_.push_back(start + shift);
  }

 private:
  std::string bytes_;
  std::vector<Index> starts_{0};
  std::shared_ptr<const Fixed> fixed_;
};

}  // namespace rankfold
