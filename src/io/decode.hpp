#pragma once

#include <string>

#include "io/file_bytes.hpp"

namespace rankfold {

/// Throws unless ICU knows the encoding. The empty name is UTF-8.
void require_known_encoding(const std::string& encoding);

FileBytes convert_to_utf8(std::string_view source, const std::string& encoding, const std::string& name);

bool is_utf8(std::string_view text);

std::string_view without_byte_order_mark(std::string_view text);

inline constexpr const char* kEncodingAdvice =
    "name the encoding with --encoding, such as windows-1252 or utf-16";

/// Throws an error that names the line of the first NUL, or of the first byte that is not UTF-8.
void require_utf8_text(std::string_view text, const std::string& name, const char* advice = kEncodingAdvice);

/// Whether the bytes hold U+0000 in that encoding, as binary files do and text does not.
bool has_nul_character(std::string_view bytes, const std::string& encoding);

/// The bytes as checked UTF-8, without a byte-order mark.
FileBytes decode_text(FileBytes bytes, const std::string& encoding, const std::string& name);

}  // namespace rankfold
