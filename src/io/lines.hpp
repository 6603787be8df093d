#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/string_list.hpp"

namespace rankfold {

/// Lines end with LF, CRLF or CR. Empty ones are kept, so that places match line numbers.
inline std::vector<std::string_view> split_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  for (std::size_t start = 0, feed = text.find('\n'); start < text.size();) {
    if (feed < start) feed = text.find('\n', start);
    std::string_view line = text.substr(start, feed - start);
    line = line.substr(0, line.find('\r'));
    lines.push_back(line);
    start += line.size();
    start += text.substr(start).starts_with("\r\n") ? 2 : 1;
  }
  return lines;
}

inline std::string join_lines(const StringList& lines) {
  std::string text;
  for (Index i = 0; i < lines.size(); ++i) text.append(lines[i]).push_back('\n');
  return text;
}

}  // namespace rankfold
