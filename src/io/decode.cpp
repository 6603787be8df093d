#include "io/decode.hpp"

#include <fmt/core.h>
#include <simdjson.h>
#include <unicode/ucnv.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <array>

#include "base/parallel.hpp"
#include "io/lines.hpp"

namespace rankfold {
namespace {

icu::LocalUConverterPointer open_converter(const std::string& encoding) {
  UErrorCode status = U_ZERO_ERROR;
  icu::LocalUConverterPointer converter(ucnv_open(encoding.c_str(), &status));
  if (U_FAILURE(status) != 0) {
    throw Error(ErrorKind::invalid_argument,
                fmt::format("--encoding {} is not known; try latin1, windows-1252 or utf-16", encoding));
  }
  // This variant requires a byte-order mark, where the plain one would take Windows' text for big-endian.
  if (std::string_view(ucnv_getName(converter.getAlias(), &status)) == "UTF-16")
    converter.adoptInstead(ucnv_open("UTF-16,version=1", &status));
  ucnv_setToUCallBack(converter.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr, &status);
  return converter;
}

std::size_t first_bad_byte(std::string_view text) {
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(text.data());
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t start = at;
    UChar32 c = 0;
    U8_NEXT(bytes, at, text.size(), c);
    if (c <= 0) return start;
  }
  return text.size();
}

}  // namespace

void require_known_encoding(const std::string& encoding) {
  if (!encoding.empty()) open_converter(encoding);
}

FileBytes convert_to_utf8(std::string_view source, const std::string& encoding, const std::string& name) {
  const auto source_converter = open_converter(encoding);
  const auto target_converter = open_converter("utf-8");
  const char* next = source.data();
  FileBytes text = FileBytes::made_from(source, std::ssize(source) + 1);
  PageTrail trail(next);
  std::array<UChar, 1024> pivot{};
  UChar* pivot_source = pivot.data();
  UChar* pivot_target = pivot.data();
  UErrorCode status = U_ZERO_ERROR;
  // ICU takes less than 2 GiB at a time.
  constexpr Index kPiece = Index{1} << 28;
  for (bool last = false; !last || status == U_BUFFER_OVERFLOW_ERROR;) {
    status = U_ZERO_ERROR;
    const Index remaining = source.data() + source.size() - next;
    last = remaining <= kPiece;
    const std::span<char> spare = text.spare();
    char* target = spare.data();
    ucnv_convertEx(target_converter.getAlias(), source_converter.getAlias(), &target,
                   target + std::min(std::ssize(spare), kPiece), &next, next + std::min(remaining, kPiece),
                   pivot.data(), &pivot_source, &pivot_target, pivot.data() + pivot.size(), 0, last ? 1 : 0,
                   &status);
    text.grow(target - spare.data());
    trail.reach(next);
    if (U_FAILURE(status) != 0 && status != U_BUFFER_OVERFLOW_ERROR) {
      text.settle();
      fail_at_line(name, line_after(text.view()),
                   fmt::format("byte {} of the file is not valid {}; check --encoding (UTF-16 without a "
                               "byte-order mark is utf-16le or utf-16be)",
                               next - source.data(), encoding));
    }
  }
  text.settle();
  return text;
}

bool is_utf8(std::string_view text) { return simdjson::validate_utf8(text.data(), text.size()); }

std::string_view without_byte_order_mark(std::string_view text) {
  constexpr std::string_view kMark = "\xEF\xBB\xBF";
  return text.substr(text.starts_with(kMark) ? kMark.size() : 0);
}

void require_utf8_text(std::string_view text, const std::string& name, const char* advice) {
  constexpr Index kResidentBytes = Index{4} << 20;
  for_each_stretch(text, is_mapped(text.data()) ? kResidentBytes : std::ssize(text),
                   [&](std::string_view stretch) {
                     const std::vector<std::string_view> pieces = split_into_pieces(stretch);
                     parallel_for(std::ssize(pieces), [&](Index i) {
                       if (is_utf8(pieces[i]) && pieces[i].find('\0') == std::string_view::npos) return;
                       const char* bad = pieces[i].data() + first_bad_byte(pieces[i]);
                       NamedText{name, text}.fail(bad, fmt::format("byte 0x{:02X} is not UTF-8 text; {}",
                                                                   static_cast<unsigned char>(*bad), advice));
                     });
                   });
}

bool has_nul_character(std::string_view bytes, const std::string& encoding) {
  const std::string nul(encoding.empty() ? 1 : ucnv_getMinCharSize(open_converter(encoding).getAlias()),
                        '\0');
  std::size_t at = bytes.find(nul);
  while (at != std::string_view::npos && at % nul.size() != 0) at = bytes.find(nul, at + 1);
  return at != std::string_view::npos;
}

FileBytes decode_text(FileBytes bytes, const std::string& encoding, const std::string& name) {
  FileBytes text = encoding.empty() ? std::move(bytes) : convert_to_utf8(bytes.view(), encoding, name);
  require_utf8_text(text.view(), name);
  text.remove_prefix(without_byte_order_mark(text.view()).data() - text.data());
  return text;
}

}  // namespace rankfold
