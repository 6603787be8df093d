#include "report/page.hpp"

#include <fmt/core.h>

#include <charconv>

namespace rankfold {
namespace {

constexpr std::string_view kSkeleton =
#include "assets/page.html.inc"
    ;
constexpr std::string_view kStyle =
#include "assets/page.css.inc"
    ;
constexpr std::string_view kSharedScript =
#include "assets/elements.js.inc"

#include "assets/charts.js.inc"
    ;
constexpr std::string_view kReportScript =
#include "assets/overview.js.inc"

#include "assets/topic_list.js.inc"

#include "assets/topic_view.js.inc"

#include "assets/report.js.inc"
    ;
constexpr std::string_view kChoiceScript =
#include "assets/choice.js.inc"
    ;

/// Without a "<", nothing can end the script element that holds it.
std::string inert_json(const PageData& data) {
  std::string inert;
  for (const char c : data.dump(-1, ' ', false, PageData::error_handler_t::replace))
    inert += c == '<' ? std::string_view("\\u003c") : std::string_view(&c, 1);
  return inert;
}

}  // namespace

double rounded(double value) {
  const std::string digits = fmt::format("{:.3e}", value);
  std::from_chars(digits.data(), digits.data() + digits.size(), value);
  return value;
}

std::size_t character_start(std::string_view text, std::size_t place) {
  while (place > 0 && place < text.size() && (text[place] & 0xC0) == 0x80) --place;
  return place;
}

std::string shortened(std::string_view text, std::size_t bytes) {
  return text.size() <= bytes ? std::string(text)
                              : fmt::format("{}…", text.substr(0, character_start(text, bytes)));
}

std::string assemble_page(PageKind kind, const PageData& data) {
  return fmt::format(kSkeleton, fmt::arg("style", kStyle), fmt::arg("data", inert_json(data)),
                     fmt::arg("shared", kSharedScript),
                     fmt::arg("script", kind == PageKind::report ? kReportScript : kChoiceScript));
}

}  // namespace rankfold
