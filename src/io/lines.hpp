#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/string_list.hpp"

namespace rankfold {

constexpr bool is_blank(char c) { return c == ' ' || c == '\t'; }

constexpr bool is_line_break(char c) { return c == '\n' || c == '\r'; }

/// Without the spaces and tabs at its ends.
constexpr std::string_view trim(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

/// The length of the line break that begins `text`: LF, CRLF, CR, or the CR CR LF of a CRLF that was written
/// in Windows' text mode.
constexpr std::size_t line_break_length(std::string_view text) {
  if (text.starts_with("\r\r\n")) return 3;
  if (text.starts_with("\r\n")) return 2;
  return text.empty() ? 0 : 1;
}

/// Runs of whole lines, each small enough to stay in a core's cache.
std::vector<std::string_view> split_into_pieces(std::string_view text);

/// Visits runs of whole lines of about this many bytes, and then drops their pages if they are in a file.
void for_each_stretch(std::string_view text, Index bytes, const std::function<void(std::string_view)>& visit);

/// Empty lines are kept, so that places match line numbers.
std::vector<std::string_view> split_lines(std::string_view text);

std::string join_lines(const StringList& lines);

/// The number of the line that goes on after `text`, from 1.
Index line_after(std::string_view text);

[[noreturn]] void fail_at_line(const std::string& name, Index line, const std::string& cause);

/// The cause to give when `what` is longer than kMaxLineBytes.
std::string too_long(std::string_view what);

/// The start of someone's text, in quotes, for a message.
std::string excerpt(std::string_view text);

/// A file's content, with the name that messages give it.
struct NamedText {
  std::string name;
  std::string_view text;

  /// Throws an error that names the line of `place`.
  [[noreturn]] void fail(const char* place, const std::string& cause) const {
    fail_at_line(name, line_after({text.data(), place}), cause);
  }
};

}  // namespace rankfold
