#include "io/number_scanner.hpp"

#include <fmt/core.h>

#include "io/decode.hpp"

namespace rankfold {

void NumberScanner::fail_for_field(const char* expected) {
  const std::string_view field = peek();
  if (!is_utf8(field) || field.find('\0') != std::string_view::npos)
    fail("it is not plain text; save the file as ASCII or UTF-8");
  const bool has_comma = field.find(',') != std::string_view::npos;
  fail(fmt::format("expected {}, but found {}{}", expected,
                   field.empty() ? "the end of the line" : excerpt(field),
                   has_comma ? "; numbers take a decimal point, and spaces between them" : ""));
}

/// R writes 100000 as 1e+05, and numpy.savetxt writes 1 as 1.000000000000000000e+00.
Index NumberScanner::unusual_whole_number(const char* what) {
  const char* start = at_;
  const double value = finite_number(what);
  if (value >= 0 && value < 0x1p62 && value == std::floor(value)) return static_cast<Index>(value);
  at_ = start;
  fail_for_field(what);
}

}  // namespace rankfold
