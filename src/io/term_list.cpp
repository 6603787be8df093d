#include "io/term_list.hpp"

#include <fmt/core.h>

#include <unordered_map>

#include "io/decode.hpp"
#include "io/lines.hpp"

namespace rankfold {

StringList read_term_list(const std::filesystem::path& path, const Monitor& monitor) {
  const std::string name = display_name(path);
  const FileBytes file = read_bytes(path, monitor);
  require_utf8_text(file.view(), name, "save the vocabulary as UTF-8");
  std::vector<std::string_view> lines = split_lines(without_byte_order_mark(file.view()));
  while (!lines.empty() && trim(lines.back()).empty()) lines.pop_back();
  StringList terms;
  std::unordered_map<std::string_view, Index> seen(lines.size());
  for (const std::string_view line : lines) {
    const std::string_view term = trim(line);
    terms.push_back(term);
    if (term.empty()) fail_at_line(name, terms.size(), "the line is blank, but each must hold a term");
    if (const auto [earlier, is_new] = seen.emplace(term, terms.size()); !is_new)
      fail_at_line(name, terms.size(), fmt::format("{} is on line {} too", excerpt(term), earlier->second));
  }
  return terms;
}

}  // namespace rankfold
