#pragma once

#include <charconv>
#include <cmath>

#include "io/lines.hpp"

namespace rankfold {

/// Reads lines of numbers that are set apart by spaces or tabs. Every error names the file and the line.
class NumberScanner {
 public:
  /// `part` is whole lines of `file`. From `comment` on, a line is ignored.
  NumberScanner(const NamedText& file, std::string_view part, char comment)
      : file_(file), at_(part.data()), end_(part.data() + part.size()), comment_(comment) {}

  [[nodiscard]] std::string_view rest() const { return {at_, end_}; }

  /// Moves to the next field, past blank lines and comments. False at the end.
  bool find_line() {
    for (; at_ != end_; ++at_) {
      if (*at_ == comment_) {
        while (at_ + 1 != end_ && !is_line_break(at_[1])) ++at_;
      } else if (!is_blank(*at_) && !is_line_break(*at_)) {
        return true;
      }
    }
    return false;
  }

  /// Moves to the next field of this line, if there is one.
  bool find_field() {
    while (at_ != end_ && is_blank(*at_)) ++at_;
    return !ends_field(at_);
  }

  void end_line() {
    if (find_field()) fail_for_field("the end of the line");
  }

  /// The next field, which is empty at the end of the line.
  std::string_view peek() {
    find_field();
    const char* last = at_;
    while (!ends_field(last)) ++last;
    return {at_, last};
  }

  std::string_view word() {
    const std::string_view field = peek();
    at_ += field.size();
    return field;
  }

  /// A whole number from 0 up. `what` is for messages.
  Index whole_number(const char* what) {
    find_field();
    const auto [number, last] = digits();
    if (last == at_ || !ends_field(last)) return unusual_whole_number(what);
    at_ = last;
    return number;
  }

  /// A whole number and the colon after it.
  Index key(const char* what) {
    const auto [number, last] = digits();
    if (last == at_ || last == end_ || *last != ':' || ends_field(last + 1)) fail_for_field(what);
    at_ = last + 1;
    return number;
  }

  double finite_number(const char* what = "a finite number") {
    find_field();
    if (const auto [number, last] = digits(); last != at_ && ends_field(last)) {
      at_ = last;
      return static_cast<double>(number);
    }
    const bool has_plus = end_ - at_ > 1 && at_[0] == '+' && at_[1] != '-';
    double value = 0;
    const auto [last, error] = std::from_chars(at_ + (has_plus ? 1 : 0), end_, value);
    if (error != std::errc() || !ends_field(last) || !std::isfinite(value)) fail_for_field(what);
    at_ = last;
    return value;
  }

  [[noreturn]] void fail(const std::string& cause) const { file_.fail(at_, cause); }

  [[noreturn]] void fail_for_field(const char* expected);

 private:
  [[nodiscard]] bool ends_field(const char* at) const {
    return at == end_ || is_blank(*at) || is_line_break(*at) || *at == comment_;
  }

  /// The number that the next digits spell, and their end. It takes too few to overflow.
  [[nodiscard]] std::pair<Index, const char*> digits() const {
    const char* limit = at_ + std::min<Index>(end_ - at_, 18);
    const char* last = at_;
    Index number = 0;
    for (; last != limit && *last >= '0' && *last <= '9'; ++last) number = 10 * number + (*last - '0');
    return {number, last};
  }

  Index unusual_whole_number(const char* what);

  const NamedText& file_;
  const char* at_;
  const char* end_;
  char comment_;
};

}  // namespace rankfold
