#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/sizes.hpp"

namespace rankfold {

/// Many short strings in one allocation. Each is followed by a NUL, for the C interface.
class StringList {
 public:
  [[nodiscard]] Index size() const { return std::ssize(starts_) - 1; }

  std::string_view operator[](Index i) const {
    return {bytes_.data() + starts_[i], bytes_.data() + starts_[i + 1] - 1};
  }

  /// Every string with its NUL.
  [[nodiscard]] std::string_view bytes() const { return bytes_; }

  void push_back(std::string_view text) {
    bytes_.append(text).push_back('\0');
    starts_.push_back(std::ssize(bytes_));
  }

  void append(const StringList& other) {
    const Index shift = std::ssize(bytes_);
    bytes_ += other.bytes_;
    for (Index i = 1; i <= other.size(); ++i) starts_.push_back(other.starts_[i] + shift);
  }

 private:
  std::string bytes_;
  std::vector<Index> starts_{0};
};

}  // namespace rankfold
