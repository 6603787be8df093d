#include "io/lines.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/mapped_memory.hpp"
#include "base/memory_budget.hpp"
#include "base/parallel.hpp"
#include "io/limits.hpp"

namespace rankfold {
namespace {

constexpr std::size_t kPieceBytes = std::size_t{1} << 18;

template <class Visit>
void for_each_line(std::string_view text, const Visit& visit) {
  for (std::size_t start = 0, feed = text.find('\n'); start < text.size();) {
    if (feed < start) feed = text.find('\n', start);
    std::string_view line = text.substr(start, feed - start);
    line = line.substr(0, line.find('\r'));
    visit(line);
    start += line.size();
    start += line_break_length(text.substr(start));
  }
}

/// A short line costs many times its own size, so a file that fits in memory may have lines that do not.
void require_memory_for_lines(std::string_view text) {
  constexpr std::size_t kHarmlessBytes = std::size_t{32} << 20;
  constexpr double kBytesPerLine = 64;
  if (text.size() <= kHarmlessBytes) return;
  // Counted in a sample of the text, since an estimate will do.
  constexpr std::size_t kStride = 4093;
  std::size_t breaks = 0;
  for (std::size_t at = 0; at < text.size(); at += kStride) breaks += is_line_break(text[at]) ? kStride : 0;
  require_memory(kBytesPerLine * static_cast<double>(breaks), "splitting the text into lines");
}

}  // namespace

std::vector<std::string_view> split_into_pieces(std::string_view text) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    pieces.push_back(text.substr(0, std::min(text.find('\n', kPieceBytes), text.size()) + 1));
    text.remove_prefix(pieces.back().size());
  }
  return pieces;
}

void for_each_stretch(std::string_view text, Index bytes,
                      const std::function<void(std::string_view)>& visit) {
  while (!text.empty()) {
    const std::size_t line_end = std::min(text.find_first_of("\r\n", bytes), text.size());
    const std::string_view stretch = text.substr(0, line_end + line_break_length(text.substr(line_end)));
    visit(stretch);
    drop_pages(stretch);
    text.remove_prefix(stretch.size());
  }
}

std::vector<std::string_view> split_lines(std::string_view text) {
  require_memory_for_lines(text);
  const std::vector<std::string_view> pieces = split_into_pieces(text);
  std::vector<std::vector<std::string_view>> parts(pieces.size());
  parallel_for(std::ssize(pieces), [&](Index piece) {
    std::vector<std::string_view> part;
    for_each_line(pieces[piece], [&](std::string_view line) { part.push_back(line); });
    parts[piece] = std::move(part);
  });
  std::vector<std::string_view> lines;
  for (const auto& part : parts) lines.insert(lines.end(), part.begin(), part.end());
  return lines;
}

std::string join_lines(const StringList& lines) {
  std::string text;
  for (Index i = 0; i < lines.size(); ++i) text.append(lines[i]).push_back('\n');
  return text;
}

Index line_after(std::string_view text) {
  Index line = 1;
  for_each_line(text, [&](std::string_view seen) { line += seen.end() != text.end() ? 1 : 0; });
  return line;
}

void fail_at_line(const std::string& name, Index line, const std::string& cause) {
  throw Error(ErrorKind::invalid_input, fmt::format("{}, line {}: {}", name, line, cause));
}

std::string too_long(std::string_view what) {
  return fmt::format("{} is longer than the limit of {} MiB", what, kMaxLineBytes >> 20);
}

std::string excerpt(std::string_view text) {
  std::size_t length = std::min<std::size_t>(text.size(), 60);
  while (length > 0 && length < text.size() && (text[length] & 0xC0) == 0x80) --length;
  return fmt::format("\"{}{}\"", text.substr(0, length), length < text.size() ? "..." : "");
}

}  // namespace rankfold
